"""Putting a name in the place of an Indonesian pronoun. The answer is None where it might not be grammatical."""

import re
from collections.abc import Sequence

from coref_cnn.languages.base import Pronoun, Replacement, Site, words

_CLASSIFIERS = words("seorang sebuah seekor suatu sesosok sebatang sehelai selembar sepucuk")
_AMOUNTS = words("""
    dua tiga empat lima enam tujuh delapan sembilan sepuluh sebelas belasan puluhan ratusan ribuan jutaan beberapa
    sejumlah banyak sekelompok sepasang
""")
_PLURAL_MARKS = _AMOUNTS | words("para kedua ketiga keempat semua seluruh")
_NOBODY_IN_PARTICULAR = words("setiap tiap tiap-tiap masing-masing siapa siapapun seseorang sesuatu tak tidak salah")
_NEGATIONS = words("tidak tak belum nggak enggak gak")
_DEMONSTRATIVES = words("itu ini tersebut tadi")
# With -nya these are pronouns or adverbs of their own: keduanya, semuanya.
_FUSED_HOSTS = words("kedua ketiga keempat kelima dua-dua semua seluruh kesemua masing-masing lain sendiri se")
# Here -nya has fused into an adverb.
FIXED_FORMS = words("""
    adanya agaknya akhirnya akibatnya alhasilnya anehnya artinya awalnya bahwasanya berikutnya biasanya contohnya
    dulunya halnya harusnya hendaknya intinya karenanya kelihatannya khususnya kiranya lainnya layaknya lazimnya
    makanya mestinya misalnya mulanya nampaknya nantinya nyatanya pokoknya rasanya rupanya sayangnya seandainya
    sebagainya sebaiknya sebaliknya sebelumnya sebenarnya sebetulnya secepatnya secukupnya sedikitnya seharusnya
    sejatinya sekiranya selamanya selanjutnya selayaknya selebihnya semestinya sepantasnya sepenuhnya sepertinya
    sesungguhnya seterusnya setidaknya seutuhnya sewajarnya seyogianya seyogyanya singkatnya soalnya tadinya
    tampaknya tentunya tepatnya umpamanya umumnya untungnya satu-satunya setidak-tidaknya sekurang-kurangnya
""")
# And here, where it opens a clause: "Pasalnya, ...", unlike "Ia menunggu kabarnya".
_CONNECTIVES = words("""
    pasal kabar hasil buntut ujung alhasil dampak imbas ironis unik menarik hebat parah celaka lucu jelas pasti
    mula prinsip dasar kenyataan fakta ibarat masalah bukti ringkas pendek ideal normal rencana konon
""")
_ADVERB_IN_SE = re.compile(
    r"se(\w+)-\1|se(?:tiba|sampai|usai|lepas|pulang|kembali|perlu|ada|bisa|mampu|jujur|lekas|lengkap)"
)
_PARTS = words("satu seorang sebagian separuh setengah beberapa kebanyakan")
_TAKES_OBJECT = re.compile(
    r"me(?!nurut$|ja$|rek$|nantu$|rtua$)[lmnrwy]\w{3,}|(?:ke)?pada|dengan|terhadap|untuk|bersama"
)
_BEFORE_SUBJECT = words("""
    bahwa karena jika kalau ketika saat setelah sebelum namun tetapi tapi meski sehingga agar mengatakan mengaku
    menyatakan menegaskan menyebutkan menjelaskan mengungkapkan menuturkan menambahkan berkata ,
""")


def is_plural(phrase: Sequence[str]) -> bool | None:
    """A bare noun has no number."""
    first = phrase[0].lower()
    stem, _, repeat = first.partition("-")
    if first in _PLURAL_MARKS or stem == repeat or "dan" in phrase[:4]:
        return True
    return False if first in _CLASSIFIERS or first in ("sang", "si") else None


def refer_back(phrase: str, pronoun: Pronoun | None) -> str | None:
    """How a description is repeated: "seorang pria" becomes "pria itu", and "setiap warga" cannot be."""
    first, _, rest = phrase.partition(" ")
    first = first.lower()
    if first in _NOBODY_IN_PARTICULAR:
        return None
    if not rest or not (first in _CLASSIFIERS or first in _AMOUNTS or first.isdigit()):
        return phrase
    phrase = rest if first in _CLASSIFIERS else phrase
    return phrase if phrase.rpartition(" ")[2] in _DEMONSTRATIVES else f"{phrase} itu"


def is_denied(before: Sequence[str], phrase: str) -> bool:
    """As in "tidak ada [siswa]"."""
    first, second = ["", "", *map(str.lower, before)][-2:]
    return second in ("tiada", "setiap", "tiap") or (second in ("ada", "satupun") and first in _NEGATIONS)


def is_object(before: str, pronoun: str, after: str) -> bool:
    return bool(_TAKES_OBJECT.fullmatch(before)) and (pronoun == "nya" or before not in _BEFORE_SUBJECT)


def is_fixed(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether a -nya between these words refers to nothing, however it was split off and whatever it was linked to."""
    *rest, host = ["", *(word.lower() for word in before if word != "-")]
    if host + "nya" in FIXED_FORMS or _ADVERB_IN_SE.fullmatch(host):
        return True
    opens_clause = not rest or not rest[-1].isalnum() or rest[-1] in ("dan", "namun", "tapi", "tetapi", "pada")
    return host in _CONNECTIVES and opens_clause and (tuple(after[:1]) == (",",) or rest[-1:] == ["pada"])


def replace_pronoun(site: Site, name: str) -> Replacement | None:
    """A clitic becomes a word of its own: sepedanya -> sepeda Sari."""
    before = [word.lower() for word in site.before]
    following = site.after[0].lower() if site.after else ""
    if site.attached_after and following.isalpha():  # a particle: dialah
        return None
    if site.word.lower() == "mereka" and following in ("berdua", "bertiga", "berempat", "semua"):
        return None
    doubled = int(following in _DEMONSTRATIVES and name.rpartition(" ")[2] in _DEMONSTRATIVES)
    if site.word.lower() != "nya":
        return Replacement(name, tokens_after=doubled)
    hyphen = int(site.attached and before[-1:] == ["-"])
    host = before[-1 - hyphen] if len(before) > hyphen else ""
    if host == "diri":  # reflexive, unless it is a clause's subject
        is_subject = not hyphen and (len(before) == 1 or before[-2] in _BEFORE_SUBJECT)
        return Replacement(name, 1, doubled) if is_subject and following.isalpha() else None
    if host in _FUSED_HOSTS or (host == "satu" and before[-2:-1] != ["salah"]):
        return None
    return Replacement(" " * site.attached + "dari " * (host in _PARTS) + name, hyphen, doubled)
