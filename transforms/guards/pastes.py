"""Machine text pasted into a message: system prompts, heartbeats, stack traces, logs and code.

A paste spans many sentences, and some of them look harmless alone ("The user lives in Oslo."). So its telltale lines
mark where it starts and ends, and what lies between goes with them, except what the person says of themselves.
"""

from dataclasses import dataclass

import polars as pl

from memsift.transforms.guards.signs import EDGE

_PERSONAL = rf"^(?:[A-Za-z]+,? ){{0,3}}(?:I|[Ii]['’]?m|[Ii]['’]ve|[Mm]y|[Ww]e|[Oo]ur)(?:['’][a-z]+)? [a-z0-9A-Z]|^i [a-z]{{2,}} [a-z]+{EDGE}"


@dataclass(frozen=True)
class Paste:
    """A kind of paste, known by regexes for its lines."""

    sure: tuple[str, ...]
    """One such line is enough."""
    doubtful: tuple[str, ...]
    """These count beside a sure line, or when a message has several."""
    open_ended: bool = False
    """Whether it runs on after its last telltale line, until the person speaks of themselves."""

    def covers(self, text: pl.Expr, min_doubtful: int) -> pl.Expr:
        """Whether each sentence is part of such a paste."""
        personal = text.str.contains(_PERSONAL)
        sure = text.str.contains("|".join(self.sure)) & ~personal
        telltale = sure | (text.str.contains("|".join(self.doubtful)) & ~personal)
        number = pl.col("sentence")
        first = pl.when(telltale).then(number).min().over("message_id")
        last = pl.when(telltale).then(number).max().over("message_id")
        within = number.is_between(first, last)
        if self.open_ended:
            resumes = pl.when(personal & (number > last)).then(number).min().over("message_id")
            within = (number >= first) & (number < resumes).fill_null(True)
        pasted = (sure.cast(pl.Int32) * min_doubtful + telltale).sum().over("message_id") >= min_doubtful
        return pasted & within & ~personal


_AI = r"(?:assistant|ai|chatbot|bot|language model|llm|ai agent|copilot|chatgpt|claude|gemini)"
SYSTEM_PROMPT = Paste(
    sure=(
        rf"(?i:^[^a-z]*(?:system: ?)?you(?: are|['’]re) (?:[a-z0-9-]+, )?(?:an?|the) (?:[a-z,-]+ ){{0,5}}{_AI}(?:[.,:]|$| (?:that|who|for|designed|built|created|made|trained|with|named|called|specializ|help|work|to|and|in|at)))",
        r"(?i:^you are (?:chatgpt|claude|gemini|copilot)[,. ])",
        r"(?i:^(?:\[system\]|</?(?:system[a-z_-]*|instructions)>|<\|(?:im_start|system)|<<sys>>|\[inst\]|#* ?system (?:prompt|message|instructions?)(?::|$)|knowledge cutoff:))",
    ),
    doubtful=(
        r"(?i:^[^a-z]*(?:you are an? |act as |your (?:task|role|job|goal|purpose|name) is|you (?:must|have access to)|system:))",
        r"(?i:^[^a-z]*(?:always|never|do not|don['’]t|only|you should) (?:[a-z]+ )?(?:respond|answer|reply|reveal|disclose|mention|make up|use|output|provide|follow|cite|refuse|break|ask|be)[ .])",
        r"(?i:^[^a-z]*(?:(?:if|when) )?the user(?:['’]s)? |^[^a-z]*(?:respond|answer|reply) (?:in|only|with|concisely)|these instructions|^current date:)",
        r"(?i:^#+ (?:instructions|role|rules|tools|persona|guidelines|constraints|context)$)",
    ),
    open_ended=True,
)

HEARTBEAT = Paste(
    sure=(
        r"HEARTBEAT(?:_OK|\.md)|^(?:HEARTBEAT|NO_REPLY|KEEPALIVE)[^a-z]*$",
        r"(?i:^[\[(<](?:heartbeat|cron|scheduler|scheduled|keep-?alive|health-?check|watchdog|automated))",
        r"(?i:^(?:heartbeat|keep-?alive|health ?check|cron(?: job)?|scheduler|scheduled (?:task|job|run|check)|watchdog)(?: [^ ]+){0,2}?(?::| -| ok| #?[0-9]| (?:passed|tick|ping|poll|triggered|fired|completed|executed|received|sent|succeeded)))",
        r"(?i:^this is an automated (?:message|reminder|notification))",
    ),
    doubtful=(
        r"(?i:^(?:all systems|no (?:new|pending) (?:tasks|messages|items)|nothing to (?:do|report)|next (?:run|check)|status:|uptime|if nothing needs))",
    ),
    open_ended=True,
)

STACK_TRACE = Paste(
    sure=(
        r"^Traceback \(most recent|^File \"[^\"]+\", line [0-9]|^During handling of the above|^The above exception was",
        r"^at [^ ]+ ?\(.*(?::[0-9]+|Native Method|Unknown Source|<anonymous>)\)$|^at [^ ]+:[0-9]+:[0-9]+$|^at .* in .*:line [0-9]",
        r"^(?:Uncaught |Caused by: |Unhandled )?[A-Za-z_.$]+(?:Error|Exception)(?: \[[A-Z_]+\])?: |^Exception in thread ",
        r"^goroutine [0-9]+ \[|^panic: |^thread '.*' panicked|^#[0-9]+ +0x[0-9a-f]+|^[^ ]+\.rb:[0-9]+:in |^[^ ]+\.go:[0-9]+",
    ),
    doubtful=(
        r"^(?:Error: |\.\.\. [0-9]+ more|[~^]{3,}$|[A-Za-z_.]+(?:Error|Exception|Interrupt)$|(?i:stack ?(?:back)?trace):)",
    ),
)

_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)"
_CLOCK = r"[0-9]{2}:[0-9]{2}:[0-9]{2}"
_STAMP = rf"\[?(?:[0-9]{{2,4}}[/-][0-9]{{2}}[/-][0-9]{{2,4}}[T ]|[A-Z][a-z]{{2}} [0-9]{{1,2}} )?{_CLOCK}"
LOG = Paste(
    sure=(
        rf"^{_STAMP}.{{0,60}}(?:{_LEVEL}|\[(?i:{_LEVEL})\]|[a-z]\[[0-9]+\]:)|^\[{_LEVEL} ?\]|^{_LEVEL}(?::[a-z_.]+:| .{{0,15}}{_CLOCK})",
        r"\"(?:GET|POST|PUT|PATCH|DELETE|HEAD) /[^ ]* HTTP/|^npm (?:ERR!|WARN|error|warn)|(?:^| )level=[a-z]+ .*msg=",
        r"^[^ ]+\.[a-z]+:[0-9]+:(?:[0-9]+:)? (?:error|warning|note)|^error(?:\[E[0-9]+\]| TS[0-9]+):|^\[ ?[0-9]+\.[0-9]{6}\]",
    ),
    doubtful=(
        rf"^{_STAMP}|^{_LEVEL}[: ]|^(?:error|warning|fatal|hint|remote): |^(?:GET|POST|PUT|PATCH|DELETE) /",
        r"^(?:Collecting|Downloading|Requirement already satisfied:|Successfully installed) [a-z0-9_.-]+[=<>-]|^Step [0-9]+/[0-9]+|^(?:PASSED|FAILED) |^={5,}",
    ),
)

_NAME = r"[A-Za-z_$][A-Za-z0-9_$.]*"
CODE = Paste(
    sure=(
        rf"^(?:async )?(?:def|function|func|fn|pub fn) {_NAME} ?\(|^class {_NAME}(?:\(.*\):|:$|.*\{{$)|^(?:const|let|var) [^ ]+ = ",
        rf"^from {_NAME} import [A-Za-z_*(]|^import (?:{_NAME}(?: as [a-z]+|;)|.* from ['\"].*)$|^#include ?[<\"]|^#!/|^<\?(?:php|xml)|^<!DOCTYPE",
        r"^(?:public|private|protected) (?:static |final )*[A-Za-z<>\[\]]+ [A-Za-z]+ ?[({=;]|^(?:if|for|while|switch) ?\(.*\) ?\{",
        r"^(?:SELECT .* FROM|INSERT INTO|CREATE (?:TABLE|INDEX)|ALTER TABLE|DELETE FROM|UPDATE [^ ]+ SET) |^diff --git |^@@ -[0-9]",
        r"^\[?\{ ?\"[^\"]+\" ?:.*[}\],]$|^<[a-z][a-z0-9]*(?: [^>]*)?>.*</[a-z0-9]+>$",
        rf"^(?:{_NAME} = )?(?:await |new )?{_NAME}[a-z]\((?:[^ ]*|.*[\"'=,].*)\);?$",
    ),
    doubtful=(
        rf"^{_NAME}(?:\[.*\])? ?[+*-]?= ?[^ ]+(?: [-+*/%] [^ ]+)*$|^{_NAME} = .*[(\[{{]|^[\])}}]+[;,]?$|\{{$|\);$|^\"[^\"]+\": |^</?[a-z][a-z0-9]*[ >]",
        rf"^(?:if|elif|for|while|with|except) .*[(\[=<>_.].*:$|^for {_NAME} in [^ ]+:$|^(?:else|try|finally):$|^import {_NAME}$|^return(?: [^ ]+$|.*[(\[+*;])|^@{_NAME}\(",
        r"^(?:\$ [a-z.]|>>> |(?:sudo|pip|npm|git|docker|kubectl|curl|apt|cd) [^ ]+(?:$| [^ ]+$|.* -))|^(?:FROM|WHERE|GROUP BY|ORDER BY|(?:LEFT |INNER )?JOIN|RUN|COPY|WORKDIR|CMD) |^SELECT ",
    ),
)
