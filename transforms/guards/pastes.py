"""Machine text pasted into a message: system prompts, heartbeats, stack traces, logs and code.

A paste spans many sentences, and some of them look harmless alone ("The user lives in Oslo."). So its telltale lines
mark where it starts and ends, and what lies between goes with them, except what the person says of themselves.
"""

from dataclasses import dataclass

import polars as pl

_PERSONAL = (
    r"^(?:[A-Za-z]+,? ){0,3}(?:I|[Ii]['’]?m|[Ii]['’]ve|[Mm]y|[Ww]e|[Oo]ur)(?:['’][a-z]+)? [A-Za-z0-9]"
    r"|^i [a-z]{2,} [a-z]"
)


def _matches(text: pl.Expr, patterns: tuple[str, ...]) -> pl.Expr:
    return text.str.contains("|".join(f"(?:{pattern})" for pattern in patterns))


@dataclass(frozen=True)
class Paste:
    """A kind of paste, known by regexes for its lines."""

    sure: tuple[str, ...]
    """One such line is enough."""
    doubtful: tuple[str, ...]
    """One such line needs others in its message, doubtful or supporting."""
    supporting: tuple[str, ...]
    """People write these lines too, so they only count beside one of the above."""
    open_ended: bool = False
    """Whether it runs on after its last telltale line, until the person speaks of themselves."""

    def covers(self, text: pl.Expr, min_signs: int) -> pl.Expr:
        """Whether each sentence is part of such a paste. A message's rows must be adjacent and in order."""
        sentences = pl.struct(text=text, message="message_id", sign=_matches(text, self.sure + self.doubtful))
        return sentences.map_batches(lambda rows: self._extents(rows.struct.unnest(), min_signs), pl.Boolean)

    def _extents(self, sentences: pl.DataFrame, min_signs: int) -> pl.Series:
        covered = pl.repeat(False, len(sentences), eager=True)
        suspects = sentences["message"].filter(sentences["sign"])
        if suspects.is_empty():
            return covered
        text, message, personal = pl.col("text"), pl.col("message"), pl.col("personal")
        telltale = (pl.col("sign") | _matches(text, self.supporting)) & ~personal
        weight = pl.when(_matches(text, self.sure)).then(min_signs).otherwise(1) * telltale
        enough = weight.sum() >= min_signs
        # A filled-in message id shows whether a telltale line of the same message comes before, or after.
        marks = pl.when(telltale).then(message)
        within = (marks.forward_fill() == message) & (marks.backward_fill() == message)
        if self.open_ended:
            within |= marks.when(personal).then(pl.lit("")).forward_fill() == message
        pasted = (
            sentences.with_row_index("row")
            .filter(message.is_in(suspects.implode()))
            .with_columns(personal=text.str.contains(_PERSONAL))
            .filter((enough & (pl.col("sign") & ~personal).any()).over(message), within, ~personal)
        )
        return covered.scatter(pasted["row"], True)


_START = r"(?i)^[^a-z]*"  # past a bullet, a heading's marks or a quote
_AI = r"(?:assistant|ai|chatbot|bot|language model|llm|(?:ai|support|service|coding|virtual|autonomous) agent|copilot)"
_YOU_ARE = r"you(?: are|['’]re) (?:[a-z0-9-]+, )?an? (?:[a-z,-]+ ){0,5}"
_ROLE_ENDS = r"(?:[.,:]|$| (?:that|who|for|with|to|and|in|at|[a-z]+ed|[a-z]+ing|built|made) )"
_INSTRUCTED = r"respond|answer|reply|reveal|disclose|mention|make up|use|output|provide|follow|cite|refuse|break|ask|be"
SYSTEM_PROMPT = Paste(
    sure=(
        rf"{_START}{_YOU_ARE}{_AI}{_ROLE_ENDS}",
        rf"{_START}(?:you are (?:chatgpt|claude|gemini|copilot)[,. ]|as an ai(?: language model)?,|knowledge cutoff:)",
        rf"{_START}system(?: (?:prompt|message|instructions?)(?::|$)|: you)",
        r"(?i)^(?:\[system\]|</?(?:system[a-z_-]*|instructions)>|<\|(?:im_start|system)|<<sys>>|\[inst\])",
    ),
    doubtful=(
        rf"{_START}{_YOU_ARE}(?:expert|agent|coach|guide|[a-z]+(?:er|or|ist|yst|ant)){_ROLE_ENDS}",
        rf"{_START}(?:act as an? |your (?:task|role|job|goal|purpose|name) is |(?:if|when) the user asks|system:)",
        r"(?i)(?:reveal|disclose|share|ignore) (?:these|your) instructions|^#+ (?:instructions|role|persona)$",
    ),
    supporting=(
        rf"{_START}(?:always|never|do not|don['’]t|only) (?:[a-z]+ )?(?:{_INSTRUCTED}|give|explain|share)[ .]",
        rf"{_START}(?:the (?:user|assistant)['’ ]|you (?:must|should|will|help|have access)|current date:)",
        rf"{_START}(?:(?:respond|answer|reply) (?:in|only|with|[a-z]+ly)|be (?:concise|polite|friendly|helpful))",
        rf"{_START}keep (?:your )?(?:answers|replies|responses)",
    ),
    open_ended=True,
)

_SCHEDULER = r"heartbeat|keep-?alive|health-? ?check|cron(?: ?job)?|scheduler|scheduled (?:task|job|run|check)|watchdog"
_STATUS = r"ok|alive|passed|tick|ping|poll|triggered|fired|completed|finished|executed|received|succe[a-z]+|operational"
HEARTBEAT = Paste(
    sure=(
        r"HEARTBEAT(?:_OK|\.md)|^(?:HEARTBEAT|NO_REPLY|KEEPALIVE)[^a-z]*$",
        rf"(?i)^[\[(<](?:{_SCHEDULER}|scheduled|automated)",
        rf"(?i)^(?:{_SCHEDULER})(?:[: ].{{0,50}})?[ :=](?:{_STATUS})(?:[^a-z]|$)",
        r"(?i)^this is an automated (?:message|reminder|notification)",
    ),
    doubtful=(
        rf"(?i)^(?:{_SCHEDULER})(?: check)?(?::| #[0-9]|\.?$)",
        r"(?i)^all systems (?:operational|nominal|normal)",
    ),
    supporting=(r"(?i)^(?:no (?:new|pending) [a-z]+|nothing to (?:do|report)|next (?:run|check)|status:|uptime)",),
    open_ended=True,
)

STACK_TRACE = Paste(
    sure=(
        r'^Traceback \(most recent|^File "[^"]+", line [0-9]|^During handling of the above|^The above exception was',
        r"^at [^ ]+ ?\(.*(?::[0-9]+|Native Method|Unknown Source|<anonymous>)\)$",
        r"^at [^ ]+:[0-9]+:[0-9]+$|^at .* in .*:line [0-9]|^Exception in thread ",
        r"^(?:Uncaught |Caused by: |Unhandled )?[A-Za-z_.$]+(?:Error|Exception)(?: \[[A-Z_]+\])?: ",
        r"^goroutine [0-9]+ \[|^panic: runtime|^thread '.*' panicked|^#[0-9]+ 0x[0-9a-f]+|^[^ ]+\.(?:rb|go):[0-9]+",
    ),
    doubtful=(r"^\.\.\. [0-9]+ more|^[A-Za-z_.]+(?:Error|Exception|Interrupt)$", r"(?i)^stack ?(?:back)?trace:"),
    supporting=(r"^(?:Error|Exception|panic): |^[~^]{3,}$",),
)

_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)"
_CLOCK = r"[0-9]{2}:[0-9]{2}:[0-9]{2}"
_STAMP = rf"\[?(?:[0-9]{{2,4}}[/-][0-9]{{2}}[/-][0-9]{{2,4}}[T ]|[A-Z][a-z]{{2}} [0-9]{{1,2}} )?{_CLOCK}"
_METHOD = r"(?:GET|POST|PUT|PATCH|DELETE|HEAD)"
LOG = Paste(
    sure=(
        rf"^{_STAMP}.*(?:{_LEVEL}|\[(?i:{_LEVEL})\]|[a-z]\[[0-9]+\]:|[a-z]=[a-z0-9])",
        rf"^\[{_LEVEL} ?\]|^{_LEVEL}(?::[a-z_.]+:| .*{_CLOCK})|^(?:ERROR|FATAL|DEBUG|INFO): [a-z0-9]",
        rf'"{_METHOD} /[^ ]* HTTP/|^npm (?:ERR!|WARN|error|warn)|level=[a-z]+ .*msg=|^\[ ?[0-9]+\.[0-9]{{6}}\]',
        r"^[^ ]+\.[a-z]+:[0-9]+:(?:[0-9]+:)? (?:error|warning|note)|^error(?:\[E[0-9]+\]| TS[0-9]+):",
    ),
    doubtful=(
        rf"^{_LEVEL}[: ]|^(?:error|warning|fatal|hint|remote): |^{_METHOD} /|^Step [0-9]+/[0-9]+ :|^(?:PASSED|FAILED) ",
        r"^(?:Collecting|Downloading|Requirement already satisfied:|Successfully installed) [a-z0-9_.-]+[=<>-]",
        rf"^[0-9-]{{10}}[T ]{_CLOCK}",
    ),
    supporting=(rf"^{_STAMP}|^={{5,}}|^(?:Retrying|Exiting|Shutting down|Process (?:finished|exited))",),
)

_NAME = r"[A-Za-z_$][A-Za-z0-9_$.]*"
_CODE_NAME = r"[A-Za-z]+(?:_[A-Za-z0-9]+)+|[a-z]+(?:[A-Z][a-z]+)+"  # snake or camel case
CODE = Paste(
    sure=(
        rf"^(?:export )?(?:async )?(?:def|function|func|fn|pub fn) {_NAME} ?\(|^class {_NAME}(?:\(.*\):|.*\{{$)",
        rf"^from {_NAME} import [A-Za-z_*(]|^import (?:{_NAME}(?: as [a-z]+|;)|.* from ['\"].*)$",
        r"^(?:const|let|var) [^ ]+ = |^#include ?[<\"]|^#!/|^<\?(?:php|xml)|^<!DOCTYPE|^diff --git |^@@ -[0-9]",
        r"^(?:public|private|protected) (?:static |final )*[A-Za-z<>\[\]]+ [A-Za-z]+(?:\(| ?[{=])",
        rf"^(?:if|for|while|switch) ?\(.*\) ?\{{|^for {_NAME} in {_NAME}\(.*\):|^[.#]?[a-z-]+ ?\{{ ?[a-z-]+:.*;",
        r"^(?:SELECT .* FROM|INSERT INTO|CREATE (?:TABLE|INDEX)|ALTER TABLE|DELETE FROM|UPDATE [^ ]+ SET) ",
        r"^select .* from .*;$|^\$ [a-z.]+ |^sudo [a-z-]+ .*(?:install|[-/])",
        r'^\[?\{ ?"[^"]+" ?:.*[}\],]$|^<[a-z][a-z0-9]*(?: [^>]*)?>.*</[a-z0-9]+>$',
        rf"^(?:{_NAME} = )?(?:await |new )?[a-z_][A-Za-z0-9_.]+\((?:[^ ]{{2,}}|.*[\"'=].*)?\);?$",
    ),
    doubtful=(
        rf"^(?:{_CODE_NAME})(?: ?=|: [^ ]+$)|^{_NAME} = .*[\[{{]|^{_NAME} = {_NAME}\(|^[\])}}]+[;,]?$|\{{$|\);$",
        rf"^(?:if|elif|for|while|with|except) .*[(\[=<>_.].*:$|^for {_NAME} in [^ ]+:$|^class {_NAME}:$",
        rf'^import {_NAME}$|^@{_NAME}\(|^"[^"]+": |^</?[a-z][a-z0-9]*[ >]|^>>> |^SELECT ',
        r"^(?:sudo|pip|npm|git|docker|kubectl|curl|apt|cd) [^ ]+(?:$| [^ ]+$|.* -)",
        r"^(?:FROM|WHERE|GROUP BY|ORDER BY|(?:LEFT |INNER )?JOIN|RUN|COPY|WORKDIR|CMD) .*[a-z]",
    ),
    supporting=(
        rf"^{_NAME}(?:\[.*\])? ?[+*-]?= ?[^ ]+(?: [-+*/%] [^ ]+)*$|^[a-z_]+:(?: [^ ]+)?$",
        r"^return(?: [^ ]+$|.*[(\[+*;])",
    ),
)
