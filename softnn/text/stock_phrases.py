"""What people write out of politeness, and what support staff and mail servers add."""

import re
from functools import cache

GREETINGS = """
hi, hello, hey, dear, greetings, good morning, good afternoon, good evening, good day,
to whom it may concern, hope you are well, i hope you are well, i hope this finds you well,
i hope this email finds you well, bonjour, bonsoir, salut, madame monsieur, hallo, guten tag,
guten morgen, sehr geehrte damen und herren, hola, buenos días, buenas tardes, buongiorno, olá,
bom dia, boa tarde, goedemorgen, здравствуйте, добрый день, 你好, 您好, こんにちは
"""
THANKS = """
thanks, thank you, many thanks, thx, merci, je vous remercie, danke, vielen dank, gracias,
muchas gracias, grazie, obrigado, obrigada, bedankt, спасибо, 谢谢, ありがとうございます
"""
SIGN_OFFS = """
regards, kind regards, best regards, warm regards, best wishes, all the best, sincerely,
yours sincerely, yours faithfully, yours truly, cheers, bye, goodbye, have a nice day,
have a good day, have a great day, i look forward to hearing from you, sent from my iphone,
sent from my ipad, sent from my phone, cordialement, bien cordialement, bonne journée,
envoyé de mon iphone, mit freundlichen grüßen, viele grüße, saludos, un saludo, atentamente,
cordiali saluti, atenciosamente, met vriendelijke groet, с уважением, よろしくお願いします
"""

_WE = r"(?:i|we)(?:['’](?:m|re|d|ll|ve)| am| are| would| will| have)?"
_NAME = r"(?-i:(?: [A-Z][\w&.-]*){1,3})"
_FIRM = rf"(?: us| our| the|{_NAME}| customer| live| support| services?| care| team| chat| today)*"
_MAIL = r"(?:e-?mail|message|communication|transmission)"
_OPENING = r"(?:(?:hi|hello|hey|ok|okay|sure|great|thanks|thank you|of course|bonjour|hola)"
# Each under words of which it has one. They let the sentences that need no look be found fast.
_SERVICE = {
    "contacting reaching touch calling chatting choosing waiting holding patience valued": (
        r"(?:many )?thanks?(?: you)?(?: \w+ much)? for (?:contacting|reaching out(?: to)?"
        r"|getting in touch(?: with)?|calling|chatting(?: with)?|choosing|waiting|holding"
        rf"|your patience|being a valued){_FIRM}"
        r"(?:,? (?:and )?(?:my name|this is|how|have a|we|i).*)?"
    ),
    "name chatting speaking connected": (
        r"(?:my name is|you(?:['’]re| are)(?: now)? (?:chatting|speaking|connected) (?:with|to))"
        rf"(?:{_NAME}| an agent)(?: from{_FIRM})?(?:,? (?:and )?{_WE} .*(?:help|assist).*)?"
    ),
    "welcome": rf"welcome to{_FIRM} (?:support|chat|service)",
    "help assist helping assisting anything": (
        r"(?:.{0,40} )?(?:how|what) (?:can|may) (?:i|we) (?:help|assist) you(?: with)?(?: today)?"
        r"|how (?:can|may) (?:i|we) (?:help|assist)(?: today)?"
        r"|(?:is there )?anything else (?:that )?(?:i|we) (?:can|could|may) "
        r"(?:help|assist|do for you).{0,40}"
        rf"|{_WE} (?:be )?(?:more than )?(?:happy|glad|here) to (?:help|assist).{{0,30}}"
    ),
    "hold wait moment bear check look": (
        r"(?:please )?(?:hold(?: on)?|wait|bear with (?:me|us)|(?:give me |just )?(?:a|one) moment)"
        r"(?:,? please| while (?:i|we) .{1,70})|please hold"
        r"|let me (?:just |quickly )?(?:check|look into|take a look at) "
        r"(?:that|this|it|your).{0,40}"
    ),
    "sorry apologise apologize understand": (
        rf"(?:{_WE} )?(?:\w+ )?(?:sorry|apologi[sz]e) (?:to hear (?:about )?(?:that|this|you)"
        r"|for (?:the|any) (?:inconvenience|wait)).{0,50}"
        r"|i (?:\w+ )?understand your (?:frustration|concerns?)"
    ),
    "recorded monitored joined left ended started closed": (
        r"(?:this|your|all) (?:chat|call|conversation)s? (?:may|will|is|are) "
        r".*(?:quality|training).*"
        r"|\W*(?:\w+ ){1,3}(?:joined|left) the (?:chat|conversation)"
        r"|\W*(?:this |the )?(?:chat|conversation)(?: session)? (?:has |is now )?"
        r"(?:started|ended|closed)(?:(?: on| at|:) .{1,40})?"
    ),
    "rate survey": (
        r"please (?:take a \w+ to )?(?:rate (?:this|your|our|my)|(?:complete|take) (?:our|a|this)"
        r"(?: \w+)? survey).*"
    ),
    "ticket request case reference shortly important received": (
        r"your (?:support )?(?:ticket|request|case|reference) (?:(?:number|id) is .{1,20}"
        r"|(?:\S+ )?has been (?:received|created|logged|updated).*)"
        r"|(?:we|an agent|one of our \w+|a member of our team) will .*\byou shortly"
        r"|we have received your (?:request|message|e-?mail|enquiry|inquiry).{0,60}"
        r"|your \w+ is (?:very )?important to us"
    ),
    "confidential privileged intended error viruses environment unsubscribe automated reply "
    "originated prohibited": (
        rf"(?:\w+(?: notice)?: )?(?:this|the (?:information|contents?) .{{1,30}}) {_MAIL}\b.*"
        r"(?:confidential|privileged|intended (?:solely|only)|for viruses|originated from out).*"
        rf"|if you (?:are not the intended|(?:have )?received? (?:this|it).{{0,20}} in error).*"
        r"|any (?:unauthori[sz]ed )?(?:review|use|disclosure|dissemination),.*prohibited"
        r"|please consider the environment.*"
        r"|(?:to|click here to) unsubscribe(?:,| from (?:this|these)).*"
        rf"|this is an automated {_MAIL}.*|please do not reply to this {_MAIL}.*"
    ),
    "aider contacté helfen kontaktiert ayudarle ayudarte contactarnos": (
        r"(?:comment|en quoi) puis-je vous aider.{0,20}|merci de nous avoir contacté.*"
        r"|wie kann ich (?:ihnen|dir) .{0,12}helfen|kann ich (?:ihnen|dir) (?:sonst )?noch .*helfen"
        r"|¿?(?:en qué|cómo) (?:más )?puedo ayudar[lt]e.{0,10}|gracias por contactarnos"
    ),
}
SERVICE_WORDS = " ".join(_SERVICE).split()


def phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in listed.split(",")]


def is_service_line(sentence: str) -> bool:
    """Whether this is wholly one of the stock lines of staff, bots and mail servers."""
    return bool(_service().fullmatch(" ".join(sentence.split())))


@cache
def _service() -> re.Pattern[str]:
    opening = rf"{_OPENING}(?: there| and|{_NAME})?[,!]? )?"
    return re.compile(rf"{opening}(?:{'|'.join(_SERVICE.values())})\W*", re.IGNORECASE)
