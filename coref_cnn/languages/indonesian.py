"""Indonesian: pronouns, clitics and abbreviations."""

import re

from coref_cnn.languages.base import Language, Pronoun, phrases, pronouns, words
from coref_cnn.languages.english import ENGLISH
from coref_cnn.languages.indonesian_edits import (
    FIXED_FORMS,
    is_denied,
    is_fixed,
    is_object,
    is_plural,
    refer_back,
    replace_pronoun,
)

# Words that only look as if they end in a clitic.
_WHOLE_WORDS = FIXED_FORMS | words("""
    hanya nyonya sonya kenya tanya anya dunya vanya kanya lavanya catalunya katalunya chechnya
    bangku pemangku memangku dipangku pangku tungku teuku tengku tuanku haiku sudoku otaku seppuku sengoku tulku
    shinjuku maluku hamengku adalah ialah
""")
# Roots that end like a clitic, alone or under a prefix: berlaku, penemu, bertanya, empunya.
_ROOTS = (
    "aku|baku|beku|buku|ceku|daku|duku|kaku|kuku|laku|liku|paku|saku|siku|suku|maku|"
    "ilmu|jamu|jemu|kamu|ramu|semu|tamu|temu|nemu|tanya|nanya|punya"
)
_ROOT_WORD = re.compile(
    rf"(?:\w+-)?(?:ber|be|di|em|ke|me|mem|meng|men|pe|pem|peng|pen|peri|berperi|se|ter)?(?:{_ROOTS})"
)
# A capitalised word in -ku or -mu is usually a name, unless its stem is an everyday word.
_EVERYDAY_STEM = re.compile(
    r"adik|anak|ayah|bagi|baju|bapak|buku|cinta|dari|dengan|diri|guru|hati|hidup|ibu|istri|kakak|kakek|kamar|kata|"
    r"kawan|keluarga|kepada|kepala|kucing|mata|menurut|mobil|motor|nama|nenek|oleh|pada|paman|rumah|sahabat|saudara|"
    r"sepeda|suami|tas|uang|umur|bayi|celana|dada|desa|gaji|gigi|jari|kaki|kopi|kota|kunci|mama|meja|menantu|mertua|"
    r"mimpi|muka|papa|punya|putra|putri|sepatu|sepupu|suara|tante|tanya|tetangga|toko|usaha|usia|"
    r"\w{4,}[^aeiou\W]|(?:me[mnl]|pe[mn])\w{4,}|(\w+)-\1"  # names in -ku and -mu mostly have a vowel before it
)
_PARTICLE_HOSTS = words("""
    apa siapa mana dimana kemana darimana bagaimana berapa kapan mengapa kenapa tidak bukan ada harus bisa dapat boleh
    mungkin benar sudah ia dia aku saya kami kita kamu engkau mereka beliau ini itu sini sana situ sangat hanya
""")
_VERBS = words("""
    ajak ajar akui ambil anggap angkat antar atur baca bagi balas bangun bantu bawa bayar beli benci beri biar bikin
    bilang buang buat buka cari catat cek cinta cium coba cuci dapat datang dengar dorong duga foto ganti gendong hapus
    harap hitung hubung ikut ingat ingin isi jadi jaga jahit jawab jemput jemur jual jumpa kasih kata kejar kenal kenang
    kerja kira kirim kunci laku lanjut lapor lempar lepas letak lewat lihat lupa makan masak masuk milik minta minum
    mulai pakai pandang panggil pasang pegang peluk periksa pesan pikir pilih pinjam potong rasa rawat rindu sadar
    sangka sapa sayang sebut sentuh serah sewa siap simpan suka suruh tahan tahu tanam tangkap tanya tarik taruh tatap
    telepon tempel temu terima tinggal titip tolak tonton tulis tunggu tunjuk tutup ubah ucap ulang urus
""")
# Any other verb is known by -kan, unless "ku" is the start of its root: kumpulkan.
_PROCLITIC = re.compile(
    rf"([Kk](?:u|au))((?:{'|'.join(sorted(_VERBS))})(?:kan|i)?"
    r"|(?!at|asa|bur|cur|dus|kuh|liah|ltus|mandang|mpul|nci|ning|rang|rban|rung|rus|tip)[a-z]{4,}kan)"
)
_SHORT_STEMS = words("ac es hp ig om pr tv wa")


def split_word(word: str) -> list[str]:
    """Split off -nya, -ku, -mu, ku- and kau-. Whether one refers to anything is left to the model."""
    lower = word.lower()
    if not (lower.endswith(("nya", "ku", "mu", "lah", "kah", "pun")) or lower.startswith(("ku", "kau"))):
        return [word]
    if len(word) > 60 or lower in _WHOLE_WORDS or _ROOT_WORD.fullmatch(lower):
        return [word]
    if proclitic := _PROCLITIC.fullmatch(word):
        return list(proclitic.groups())
    if lower.endswith(("lah", "kah", "pun")) and (
        lower[:-3] in _PARTICLE_HOSTS or lower[:-3].endswith(("nya", "diriku", "dirimu"))
    ):
        return [*split_word(word[:-3]), word[-3:]]
    for clitic in ("nya", "ku", "mu"):
        stem = word[: -len(clitic)]
        if not lower.endswith(clitic) or (len(stem) < 3 and stem.lower() not in _SHORT_STEMS):
            continue
        if stem.endswith("-"):
            return [stem[:-1], "-", word[len(stem) :]]
        if clitic == "nya" or word.islower() or _EVERYDAY_STEM.fullmatch(stem.lower()):
            return [*split_word(stem), word[len(stem) :]] if _PROCLITIC.fullmatch(stem) else [stem, word[len(stem) :]]
    return [word]


INDONESIAN = Language(
    code="id",
    pronouns={
        **pronouns("saya aku ku gue gua gw gwe guwe aq sy ane", Pronoun(1)),
        **pronouns("kami kita", Pronoun(1, plural=True)),
        **pronouns("kamu anda engkau kau mu dikau lo lu loe elo elu kmu ente", Pronoun(2)),
        **pronouns("kalian", Pronoun(2, plural=True)),
        **pronouns("ia dia beliau nya doi dy", Pronoun(3)),
        **pronouns("dirinya", Pronoun(3, reflexive=True)),
        **pronouns("mereka mrk", Pronoun(3, plural=True)),
        **pronouns("ini itu sini situ sana keduanya", Pronoun(0)),
    },
    determiners=words("seorang sebuah seekor suatu sang si para kedua semua seluruh beberapa ini itu tersebut"),
    phrase_breaks=words("yang di ke dari pada untuk dengan dalam oleh sebagai atas tentang bagi kepada terhadap"),
    relatives=words("yang"),
    conjunctions=words("dan atau serta &"),
    numerals=words("satu dua tiga empat lima enam tujuh delapan sembilan sepuluh banyak sejumlah ketiga"),
    titles=words("bapak pak ibu bu dr drs dra ir prof h hj kh tuan nyonya ny tn sdr mas mbak bung pt tbk cv"),
    abbreviations=words("""
        dr drs dra drg ir prof hj kh ny tn sdr sdri bpk yth alm almh jl jln no kec kab kel prov rp pt cv st mr mrs
        ph sc si sos ing eng pd ag kom hum jend letjen mayjen brigjen kol letkol kapt purn hlm vol tgl telp vs abd muh
        moh moch jr pol kombes kompol irjen komjen akbp akp iptu ipda aiptu aipda bripka briptu bripda inf kav lettu
        letda serda sertu serka laksda marsda tgk ust ustd drh pdt plt pjs
    """),
    before_numbers=words("hal ps psl tlp th thn sec art"),
    not_pronouns=words("IA GW AQ SY LO LU DOI DY MRK Lo Lu Ane"),  # initials, units and names
    clitics=words("nya ku mu kau"),
    fixed_forms=FIXED_FORMS,
    never_last=words(
        "yang di ke dari pada untuk dengan oleh sebagai kepada terhadap dan atau serta & seorang sebuah para"
    ),
    headers=ENGLISH.headers
    | phrases("""
        baca, baca juga, baca pula, baca selengkapnya, baca lagi, simak, simak juga, simak pula, lihat juga,
        tonton juga, berita terkait, artikel terkait, pilihan editor, subjek, perihal, hal, nomor, no, lampiran, dari,
        kepada, untuk, tembusan, tanggal, hari, waktu, pukul, tempat, acara, judul, penulis, oleh, sumber, foto, nama,
        alamat, umur, usia, jabatan, pekerjaan, telepon, hadir
    """),
    signposts=ENGLISH.signposts
    | words("""
        catatan perhatian peringatan penting keterangan ralat ringkasan abstrak pendahuluan latar metode hasil
        pembahasan kesimpulan simpulan saran rekomendasi sejarah contoh tujuan masalah solusi penyebab alasan kelebihan
        kelebihannya kekurangan kekurangannya harga ukuran warna bahan cara langkah keputusan menimbang mengingat
        memutuskan menetapkan pagi siang sore malam senin selasa rabu kamis jumat sabtu minggu
        berkata bertanya menulis menjawab bilang katanya berikut yaitu yakni
    """),
    numbered_speakers=ENGLISH.numbered_speakers | words("pembicara penutur narasumber peserta saksi siswa responden"),
    name="Indonesian",
    frequent_words=words("""
        tidak tak bukan belum sudah telah akan sedang masih bisa dapat harus mau ingin ada adalah menjadi juga hanya
        sangat lebih lagi saja karena tetapi tapi namun jika kalau bahwa ketika saat setelah sebelum lalu apa siapa
        mana kata orang tahun hari baru yg dgn utk ga gak nggak udah udh aja sih dong deh kok banget bgt sama jadi
    """),
    common_word=re.compile(r"(?:pe|ke)\w{3,}an|(?:me[mn]|ber|ter|pe[mn])\w{4,}|\w+-\w+|\w{3,}nya|polisi|warga"),
    split_word=split_word,
    replace_pronoun=replace_pronoun,
    refer_back=refer_back,
    is_denied=is_denied,
    is_plural=is_plural,
    is_object=is_object,
    is_fixed=is_fixed,
    roles=ENGLISH.roles
    | words("""
        presiden wakil gubernur wagub bupati wali walikota camat lurah menteri menko sekretaris sekjen ketua kepala
        direktur dirut dirjen deputi komisaris komisioner manajer anggota juru jubir jaksa hakim kapolri kapolda
        kapolres kapolsek kabid kasat kadiv panglima komandan rektor dekan dosen guru analis ekonom pakar pengamat
        peneliti pelatih pemain kapten pendiri pemilik politikus politisi koordinator staf duta kuasa mantan calon
        plt warga
    """),
    ranks=words("""
        jenderal jend letjen mayjen brigjen kolonel letkol mayor kapten lettu letda laksamana marsekal komjen irjen
        kombes kompol akbp akp iptu ipda aiptu aipda bripka briptu bripda brigadir pol tni inf infanteri kav czi purn
        prof profesor drs dra ir
    """),
    office_words=words("""
        utama jenderal besar agung muda harian eksekutif senior hukum humas negara negeri luar dalam sosial
        agama ekonomi politik energi mineral daya hidup kerja olahraga pariwisata informatika digital riset teknologi
        rakyat anak publik nasional pusat daerah operasional operasi teknik bisnis produksi tetap
        timur barat utara selatan tengah tenggara raya indonesia republik serikat
    """),
    name_openers=words("""
        kota kabupaten provinsi kecamatan kelurahan desa dusun kampung pulau dinas badan komisi komite dewan lembaga
        bidang bagian seksi divisi biro kantor balai pusat bank partai fraksi yayasan universitas institut fakultas
        grup kelompok forum serikat asosiasi ikatan koperasi rumah sakit klub toko hotel pt cv polda polres polsek
        sekolah panitia tim ketua kepala anggota pelatih pemain kapten pendiri pemilik manajer direktur sekretaris umum
        bicara koordinator komandan staf warga camat lurah kapolres kapolsek
    """),
    personal=words("ia dia beliau doi saya aku ku gue gua gw"),
    copulas=words("adalah ialah merupakan menjadi jadi sebagai selaku yaitu yakni bernama disebut dijuluki alias"),
)
