"""English: pronouns, contractions and abbreviations. Tokens follow Universal Dependencies."""

import re

from coref_cnn.languages.base import Language, Pronoun, phrases, pronouns, words
from coref_cnn.languages.english_edits import is_denied, is_object, owns_next, refer_back, replace_pronoun
from coref_cnn.languages.english_grammar import DETERMINERS, NUMBERS, PHRASE_BREAKS, is_finite, is_past, is_plural

_CONTRACTION = re.compile(r"(.+?)(n['’]t|['’](?:s|m|d|ll|re|ve))", re.IGNORECASE)
_FUSED = {"cannot": 3, "gonna": 3, "wanna": 3, "gotta": 3}
_BOUND_PREFIXES = words("""
    anti bi co counter cross de e ex extra hyper inter intra macro micro mid mini multi neo non over post pre pro
    pseudo quasi re semi sub super trans tri ultra un uh vice mm
""")


def split_word(word: str) -> list[str]:
    if cut := _FUSED.get(word.lower()):
        return [word[:cut], word[cut:]]
    if len(word) > 60:
        return [word]
    if contraction := _CONTRACTION.fullmatch(word):
        return [*split_word(contraction[1]), contraction[2]]
    first, hyphen, rest = word.partition("-")
    if rest and first.lower() not in _BOUND_PREFIXES and not word.replace("-", "").isdigit():
        return [first, hyphen, *split_word(rest)]
    return [word]


ENGLISH = Language(
    code="en",
    pronouns={
        **pronouns("i me my mine", Pronoun(1)),
        **pronouns("myself", Pronoun(1, reflexive=True)),
        **pronouns("we us our ours", Pronoun(1, plural=True)),
        **pronouns("ourselves", Pronoun(1, plural=True, reflexive=True)),
        **pronouns("you your yours thou thee thy", Pronoun(2)),
        **pronouns("yourself yourselves", Pronoun(2, reflexive=True)),
        **pronouns("he him his", Pronoun(3, gender="m")),
        **pronouns("himself", Pronoun(3, gender="m", reflexive=True)),
        **pronouns("she her hers", Pronoun(3, gender="f")),
        **pronouns("herself", Pronoun(3, gender="f", reflexive=True)),
        **pronouns("it its", Pronoun(3, gender="n")),
        **pronouns("itself", Pronoun(3, gender="n", reflexive=True)),
        **pronouns("they them their theirs", Pronoun(3, plural=True)),
        **pronouns("themselves", Pronoun(3, plural=True, reflexive=True)),
        **pronouns("this that here there", Pronoun(0)),
        **pronouns("these those", Pronoun(0, plural=True)),
    },
    determiners=DETERMINERS,
    phrase_breaks=PHRASE_BREAKS | {"'s", "’s"},
    relatives=words("who whom whose which that where"),
    conjunctions=words("and or &"),
    numerals=NUMBERS | words("one many several most all both few other another"),
    titles=words("mr mrs ms miss dr prof professor sir madam lord lady president sri shri smt raga ragam raaga"),
    abbreviations=words("""
        mr mrs ms dr prof st jr sr gen col lt sgt capt gov sen rep rev hon mt ft vs etc inc corp ltd co fig vol pp al
        jan feb aug sept sep oct nov dec approx dept ave blvd cf ca smt
    """),
    before_numbers=words("sec secs art arts no nos ch chap para paras cl reg eq ex ref tel ext pt mar apr jun jul"),
    not_pronouns=words("US IT"),
    never_last=words("a an the my your our their its every of and or but & than between during from into with by at"),
    headers=phrases("""
        subject, from, to, cc, bcc, re, fw, fwd, date, sent, reply-to, attachment, attachments, title, author, by,
        source, photo, image, tags, read more, read also, also read, see also, related, watch, present, attendees,
        apologies, location, venue, time, phone, tel, email, e-mail, address, name, status, ref
    """),
    signposts=words("""
        note notes nb n.b. ps p.s. pps warning caution important tip tips hint edit update updates correction summary
        abstract introduction background overview method methods result results discussion conclusion conclusions
        references contents history example examples usage setup installation description details definition purpose
        scope goal goals objective problem solution cause fix issue reason impact error expected actual input output
        pro pros con cons verdict rating price cost quality service food design battery performance size colour color
        ingredients instructions directions step steps action actions agenda decision decisions todo deadline
        option options plan total first second third finally also however news disclaimer
        morning afternoon evening today yesterday tomorrow monday tuesday wednesday thursday friday saturday sunday
        said says wrote writes asked asks replied added follows following reads needed
    """),
    numbered_speakers=words("speaker person participant interviewer interviewee student caller voice man woman user"),
    name="English",
    frequent_words=words("""
        is are was were be been has have had do does did will would can could should not but so if what how why said
        up out just very more also then now yes get got know think went came
    """),
    common_word=re.compile(
        r".{3,}(?:tions?|sions?|ments?|ings?|it(?:y|ies)|ness|ists|[eo]rs|als|[ae]nts)|police|people"
    ),
    head_final=True,
    keeps_abbreviation_stop=True,
    split_word=split_word,
    replace_pronoun=replace_pronoun,
    refer_back=refer_back,
    is_denied=is_denied,
    is_finite=is_finite,
    is_past=is_past,
    is_plural=is_plural,
    owns_next=owns_next,
    is_object=is_object,
    genders=dict.fromkeys(words("mr mr. sir lord king prince man boy father son brother husband uncle"), "m")
    | dict.fromkeys(words("mrs mrs. ms ms. miss lady queen princess woman girl mother daughter sister wife aunt"), "f"),
    maybe_possessive=words("her 's ’s"),
    roles=words("""
        president governor mayor minister secretary senator chair chairman chairwoman director manager officer chief
        head ceo cfo cto founder professor editor coach spokesman spokeswoman spokesperson ambassador commissioner
    """),
    ranks=words("""
        president governor gov mayor senator sen rep minister secretary chancellor ambassador commissioner chairman
        chairwoman ceo director officer coach professor prof general gen colonel col captain capt lieutenant lt
        sergeant sgt inspector detective admiral judge justice
    """),
    office_words=words("duke duchess earl count countess emperor empress bishop archbishop general justice speaker"),
    personal=words("he him his himself she her hers herself i me my mine myself"),
    copulas=words(
        "is are was were am be been being 's ’s 're ’re become becomes became remains remained as called named"
    ),
)
