"""The few function words by which a noun phrase can be told from a verb's, with no tagger."""

from typing import NamedTuple


class FunctionWords(NamedTuple):
    articles: str = ""  # may follow a link
    before_nouns: str = ""  # beside the articles and the links
    before_verbs: str = ""
    links: str = ""  # may stand inside a phrase


FUNCTION_WORDS = {
    "en": FunctionWords(
        "the a an",
        "my your our their his her its no any some this these those about more",
        "i we they he she you it to not t was were is are be been have has had ve will would can "
        "could should did do never also who very so too really",
        "of on in for with at by from to and not per",
    ),
    "de": FunctionWords(
        "der die das dem den des ein eine einer einem einen",
        "mein meine meiner meinem meinen kein keine unser unsere",
        "ich wir er sie es man nicht ist war sind hat habe wurde sehr",
        "am im an auf in mit für von vom bei beim zum zur der des und",
    ),
    "es": FunctionWords(
        "el la los las un una",
        "mi mis su sus nuestro nuestra sin este esta",
        "yo se me nos no es era está estaba he ha han muy que",
        "de del en con para por al y",
    ),
    "fr": FunctionWords(
        "le la les l un une",
        "mon ma mes votre vos notre nos aucun aucune ce cette",
        "je j nous il elle ils on ne n pas est était ai a ont été très qui",
        "de du des d en à au aux pour avec sur et",
    ),
    "it": FunctionWords(
        "il lo la i gli le l un una",
        "mio mia nostro nostra nessun nessuna questo questa",
        "io si mi ci non è era sono ho ha hanno molto che",
        "di del della dei delle in con per al alla e",
    ),
    "nl": FunctionWords(
        "de het een",
        "mijn onze uw geen deze dit",
        "ik we wij hij ze niet is was zijn heb heeft werd te erg heel",
        "van op in met voor bij aan en",
    ),
    "pt": FunctionWords(
        "o a os as um uma",
        "meu minha seu sua nosso nossa sem este esta",
        "eu se me não é era está foi tenho tem muito que",
        "de do da dos das em no na com para por e",
    ),
    "ja": FunctionWords(links="の"),
    "zh": FunctionWords(links="的 不 太 很"),
}
