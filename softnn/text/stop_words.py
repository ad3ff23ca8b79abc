"""The words that can name no topic."""

from functools import cache

from softnn.core.extras import load_library

# What the apostrophe leaves of "don't" and "we've", and filler that scikit-learn does not list.
_ENGLISH_FILLER = (
    "aren couldn d didn doesn don hadn hasn haven isn ll m mustn s shouldn t ve wasn weren won "
    "wouldn did does doing having just like really said say says going got"
)
_LISTED_UNDER = {"bs": "hr", "nb": "no", "nn": "no", "sr": "hr"}
# The libraries list these, but they name what many texts are about. A model picked them out.
_TOPIC_WORDS = {
    "ar": "الوقت زيارة شخصا عدد عين قوة لقاء لوكالة",
    "bg": "глас екип живот новина син",
    "bn": "উত্তর কাজ কাজে বক্তব্য ব্যবহার",
    "cs": "chuti design email strana tipy téma zprávy článek článku články",
    "de": "ehrlich gott mann mensch menschen mittel offen ordnung recht rechte rechten schlecht "
    "suche teil uhr zeit",
    "en": "amount bill call computer fire interest system",
    "es": "acuerdo cuenta despacio emplean emplear empleo estado estados horas lugar pais tarde "
    "temprano tiempo total trabaja trabajamos trabajan trabajar trabajas trabajo uso valor",
    "fa": "استفاده اعلام بخش جریان خدمات راه زمان مردم نام",
    "fi": "aika aikaa apu helposti hitaasti nopeasti vaikea",
    "fr": "cher chers chère chères clic droite essai force ouvert ouverte ouverts parole pièce "
    "retour sein valeur état",
    "hu": "cikk cikkek cikkeket lassan lehetőség",
    "id": "bekerja jawaban jumlah kasus masalah persoalan pertanyaan tempat waktu",
    "it": "anticipo attesa citta città comprare consiglio cortesia futuro gruppo "
    "mondo nome paese persone piedi posto registrazione tempo titolo uomo vita",
    "ko": "시간 아이 전자",
    "ms": "acara air akhbar aktiviti alam amerika anggota antarabangsa asia australia awam bahan "
    "bandar bank barangan china dana dasar dewan dolar dunia ekonomi harga hasil hubungan india "
    "indonesia industri islam jabatan jalan jawatan jawatankuasa jepun jualan jumlah kadar kawasan "
    "kementerian kemudahan kenaikan keputusan kerajaan kereta kerja kerjasama keselamatan "
    "kesihatan ketua keuntungan kewangan kontrak kos kuasa laporan mahkamah majlis makanan "
    "maklumat masa masalah masyarakat media menteri mesyuarat minyak modal negara negeri nilai "
    "operasi pameran parlimen parti pasaran pasukan pegawai pejabat pekerja pelanggan pembangunan "
    "pembinaan pemimpin pendapatan pendidikan penduduk penerbangan pengarah pengerusi pengguna "
    "pengurusan peniaga perdagangan perjanjian perkhidmatan permintaan perniagaan persidangan "
    "pertubuhan perusahaan peserta pinjaman polis politik presiden produk program projek proses "
    "rakyat rumah saham sektor singapura sistem sokongan sukan sumber syarikat tanah tawaran "
    "teknologi tenaga thailand tunai untung wang wanita wilayah",
    "no": "arbeid folk makt navn tid tilstand verdi",
    "pt": "apoio caminho cedo conselho corrente custa dúvida estado falta grupo hora horas ligado "
    "local lugar nome nível número obra povo posição questão sistema tarde tempo trabalhar "
    "trabalho valor viagem área",
    "ro": "acord timp vreme",
    "ru": "вернуться вода война вопрос времени время глаз голова голос город дверь деньги дорога "
    "душа ждать жена женщина жизнь земля книга комната мать машина место москва народ нога ночь "
    "окно ответить отец плечо получить процентов путь работа работать ребенок россия рука русский "
    "свет советский стол страна улица",
    "sl": "datum odprt odprta odprti zaprta zaprti",
    "sv": "beslut enkel enkelt enkla långsam långsamt nummer",
    "tr": "kaynak",
    "vi": "bài bác cha cây răng sạch toà",
    "zh": "结果 替代",
}


def library_stop_words(language: str) -> frozenset[str]:
    if language == "en":  # stopwordsiso's English list also drops "problem", "order" and "net"
        listed = load_library("sklearn.feature_extraction.text").ENGLISH_STOP_WORDS
        return listed | set(_ENGLISH_FILLER.split())
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


@cache
def usual_stop_words(language: str) -> frozenset[str]:
    listed = library_stop_words(_LISTED_UNDER.get(language, language))
    return listed - set(_TOPIC_WORDS.get(language, "").split())
