"""The rules that say which draft may replace or repeat which, whatever the pair model makes of their meaning."""

from dataclasses import dataclass

import polars as pl

from memsift.transforms.english.clauses import topic
from memsift.transforms.patterns import ATTACHMENT_NOTE

# "I moved to Rome in 2015" says nothing against where someone lived last year. People are loose about dates, though.
DATE_SLACK = pl.duration(days=90)
# From this crowd, only what stands and is one clear fact can be replaced. Of a longer claim, only a part may change.
CROWDED, ONE_FACT_CHARS = 10, 120
REPEAT_LIKENESS, REPEAT_NEW_TOPICS = 0.6, 1

EARLIER, LATER = pl.col("earlier"), pl.col("later")


@dataclass(frozen=True)
class Pair:
    """Reads the two drafts of a row of `earlier` and `later`. Inside `over`, each group would copy all the drafts."""

    drafts: pl.DataFrame

    def old(self, column: str) -> pl.Expr:
        return pl.lit(self.drafts[column]).gather(EARLIER)

    def new(self, column: str) -> pl.Expr:
        return pl.lit(self.drafts[column]).gather(LATER)

    def same(self, *columns: str) -> pl.Expr:
        return pl.all_horizontal(self.old(column).eq_missing(self.new(column)) for column in columns)

    def overlap(self, column: str) -> pl.Expr:
        return self.old(column).list.set_intersection(self.new(column)).list.len() > 0

    def figures(self) -> list[pl.Expr]:
        """The numbers of the earlier draft, and of the later."""
        return [side("particulars").list.filter(pl.element().str.contains(r"\d")) for side in (self.old, self.new)]


def points_back(pair: Pair) -> pl.Expr:
    """Whether an ending follows a task at once. "Take that off my list" gives the pair model nothing to compare."""
    only_ends = pair.new("ends") & pair.new("leans") & ~pair.new("accepted")
    return (
        only_ends & (pair.old("type") == "task") & pair.same("conversation_id", "speaker_id") & (LATER - EARLIER == 1)
    )


def may_replace(pair: Pair) -> pl.Expr:
    """Whether the later draft's speaker and time give it the right, and both are clear enough."""
    old, new, same, overlap = pair.old, pair.new, pair.same, pair.overlap
    own_word = old("personal") & (old("trust") == "fact")
    about_others = (old("trust") == "hearsay") & (new("trust") == "hearsay")
    by_holder = same("holder") & ~(own_word & (new("trust") == "hearsay") & ~overlap("subject_person_ids"))
    by_holder &= ~(about_others & ~overlap("subject_person_ids") & ~overlap("topics"))
    by_holder &= same("speaker_id") | (old("trust") == "hearsay")
    # "My cat has died" is no hearsay against the same speaker's "I have a cat".
    by_holder |= same("speaker_id") & old("topics").list.contains(
        topic(new("gist").str.extract(r"^my (\w+)"))
    ).fill_null(False)
    # What is the team's, any member may change. "We" is as often a household, so the two must name one thing.
    common = ~old("personal") & ~new("personal") & overlap("topics") & (old("type") != "event")
    common &= (old("type") != "preference") | old("instruction")
    in_order = same("conversation_id") | (old("observed_at").is_not_null() & new("observed_at").is_not_null())
    long_ago = (new("event_end") + DATE_SLACK < old("observed_at").dt.date()) & new("past") & ~new("negated")
    allowed = (by_holder | common | points_back(pair)) & in_order & ~same("message_id") & ~long_ago.fill_null(False)
    stands = ((old("tier") == "lasting") | (old("type") == "task")) & (old("claim").str.len_chars() <= ONE_FACT_CHARS)
    allowed &= (new("crowd") < CROWDED) | (stands & ~old("leans") & (~new("leans") | new("ends")))
    allowed &= ~new("leans") | new("ends") | overlap("topics") | (LATER - EARLIER == 1)
    return allowed


def may_repeat(pair: Pair) -> pl.Expr:
    """Whether the later draft has the same people and dates, and no new name or number."""
    old, new, same = pair.old, pair.new, pair.same
    no_new_particular = new("particulars").list.set_difference(old("particulars")).list.len() == 0
    allowed = same("cast", "teller", "event_start", "event_end") & no_new_particular & new("accepted")
    allowed &= (pl.col("likeness") >= REPEAT_LIKENESS) & same("instruction")
    # Two answers differ by their questions, and two photos are two whatever their captions.
    allowed &= ~(old("claim") + new("claim")).str.contains(rf"\?|{ATTACHMENT_NOTE}")
    allowed &= new("topics").list.set_difference(old("topics")).list.len() <= REPEAT_NEW_TOPICS
    # "Tea to coffee" and "2 cats and 3 dogs" say something else in another order, which the model hardly sees.
    words = [side("gist").str.split(" ").list.sort() for side in (old, new)]
    figures = pair.figures()
    allowed &= (words[0] != words[1]) & ((figures[0] == figures[1]) | (figures[1].list.len() < 2))
    allowed &= same("day") | ~(old("recurs") | new("recurs"))
    return allowed
