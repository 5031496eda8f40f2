"""The columns that pass from one stage to the next."""

import polars as pl

Columns = dict[str, pl.DataType | type[pl.DataType]]

TIME = pl.Datetime("us", "UTC")
TEXTS = pl.List(pl.String)

NEGATIVE_LABELS = ("phatic", "filler", "acknowledgment")
POSITIVE_LABELS = {
    "sentiment": ("positive", "negative"),
    "emotion": ("joy", "fear", "shame", "pride", "stress", "anger", "sad"),
    "outcome": ("success", "failure", "reward", "punishment", "decision", "progress", "conflict"),
    "context": ("fact", "time", "place", "entity", "preference", "plan", "goal", "task"),
}
# What a scorer gives for one sentence. `repetition` is not among them, because it depends on the neighbours.
LABELS = (*NEGATIVE_LABELS, *(label for labels in POSITIVE_LABELS.values() for label in labels))
MEMORY_TYPES = ("preference", "fact", "event", "plan", "decision", "task")
TIERS = ("lasting", "detail")

# What the selector says of a sentence: one verdict, one kind if it is stored, and any signs.
# data/examples/README.md defines them.
VERDICTS = (
    *TIERS,
    *("social", "listener", "question", "request", "moment", "world", "vague", "if", "ends"),
    *("pasted", "play", "fiction", "unplay", "inject", "private", "forget"),
)
KINDS = (*MEMORY_TYPES, "rule")
SIGNS = ("leans", "answers", "remember")
# What the pair model says of a later statement beside an earlier one.
RELATIONS = ("replaces", "repeats", "both")

# What a reader yields, before masking.
RECORDS: Columns = {
    "scope": pl.String,
    "conversation_id": pl.String,
    "conversation_name": pl.String,  # a channel's or chat's title, matched by exclusions and not stored
    "source_id": pl.String,  # the export's id; when null, identity is speaker, time, text and occurrence
    "speaker": pl.String,
    "speaker_name": pl.String,
    "role": pl.String,
    "sent_at": TIME,
    "utc_offset": pl.Int32,
    "written_at": TIME,  # the wall clock, where the time names no zone
    "written_by": pl.String,  # the speaker before `input.user`, in a table's row
    "revised_at": TIME,  # of all records of one message, the one revised last wins; null loses to any time
    "deleted": pl.Boolean,
    "text": pl.String,
}

# Frames of messages are sorted by part and position, and hold whole parts.
MESSAGES: Columns = {
    "message_id": pl.String,
    "source_id": pl.String,
    "scope": pl.String,
    "conversation_id": pl.String,
    "part_id": pl.String,  # a conversation, or one stretch of a very long one; context never crosses it
    "position": pl.Int64,
    "speaker": pl.String,
    "speaker_name": pl.String,
    "role": pl.String,
    "sent_at": TIME,
    "utc_offset": pl.Int32,  # minutes east of UTC, where the export writes the time with an offset other than zero
    "text": pl.String,
    "trusted": pl.Boolean,
}

# One row for each sentence, with its message's columns. Every message has at least one row; a message that is
# trusted and held no secret, or that no person typed, has exactly one.
SENTENCES: Columns = {
    **MESSAGES,  # `text` is now the sentence, a verbatim piece of its message
    "sentence": pl.Int32,  # its number in the message, from 0
    "kind": pl.String,  # prose, code (a fenced block) or quoted (someone else's words, quoted or pasted)
    "statement": pl.String,  # what is judged: the sentence, its joined fragments, or a question and its short reply
    "question": pl.String,  # the question that a short reply answers, else null
    "continues": pl.Boolean,  # a fragment joined to the row before it, whose statement and outcome it shares
    "source_message_ids": TEXTS,  # the messages that make up the statement, this row's own first
}

# What the rule guards add. Both are null for a sentence that passes.
VERDICT: Columns = {"reason": pl.String, "detail": pl.String}

# What scoring adds. The scores are null for a sentence that a rule rejected, or that is not English.
SCORES: Columns = {"english": pl.Boolean, **dict.fromkeys((*LABELS, "repetition"), pl.Float32)}

# What the selector adds. The scores are null for a sentence that it did not read, or that is not English.
SELECTION: Columns = {
    "worth": pl.Float32,  # how likely it is lasting
    "storable": pl.Float32,  # how likely it is lasting or a detail
    "looks_like": pl.String,  # the likeliest reason to drop it
    "barred": pl.String,  # a reason that no threshold overrides, such as role play; else null
    "type": pl.String,
    "instruction": pl.Boolean,
    "asked_for": pl.Boolean,  # added by hand, or the speaker asked to have it remembered
    "ends": pl.Boolean,  # it may end an earlier memory, even if it is none itself
    "leans": pl.Float32,  # how likely it is that it cannot be understood alone
    "answers": pl.Float32,  # how likely it is that it needs the question before it
}

# One row for each fact of each sentence that passed the rules and continues no other, whatever its scores, so that
# a threshold can move without extracting again.
DRAFTS: Columns = {
    "scope": pl.String,
    "conversation_id": pl.String,
    "part_id": pl.String,
    "message_id": pl.String,
    "position": pl.Int64,
    "sentence": pl.Int32,
    "fact": pl.Int32,  # its number in the sentence, from 0
    "span": pl.List(pl.UInt32),  # its first character in the statement, and the one after its last
    "speaker": pl.String,
    "speaker_name": pl.String,
    "observed_at": TIME,
    "trusted": pl.Boolean,
    "reason": pl.String,  # why it is no memory under any threshold, else null
    "detail": pl.String,
    "text": pl.String,  # the memory as it will be stored
    "claim": pl.String,  # the same in the speaker's first person, with pronouns and replies resolved
    "embedded": pl.String,  # by whose vector like drafts are found: the statement, or one of its facts; null if foreign
    "continued": pl.Struct({"message_id": pl.String, "sentence": pl.Int32}),  # the sentence that is joined to it
    **{name: SELECTION[name] for name in ("worth", "storable", "instruction", "asked_for", "ends")},
    "leans": pl.Boolean,
    "quote": pl.Boolean,  # whether `text` is an attributed quote rather than a rewrite
    "type": pl.String,
    "confidence": pl.Float32,
    "event_start": pl.Date,
    "event_end": pl.Date,
    "source_message_ids": TEXTS,  # this row's own message first
    "subjects": TEXTS,  # names, when the extractor states them; null leaves it to attribution
}

# One row for each sentence: all that was measured of it, and what became of it.
DECISIONS: Columns = {
    **SENTENCES,
    "outcome": pl.String,  # kept or dropped
    "stage": pl.String,  # what dropped it: rules, labels, selection or extraction
    **VERDICT,
    "rule_reason": pl.String,  # the rules' verdict alone, from which a new threshold can be applied
    "rule_detail": pl.String,
    **SCORES,
    **{f"score_{category}": pl.Float32 for category in POSITIVE_LABELS},
    "score": pl.Float32,
    "threshold": pl.Float32,
    "confidence": pl.Float32,
    **SELECTION,
    "tier": pl.String,  # null for a sentence that is dropped
}

MEMORIES: Columns = {
    "memory_id": pl.String,
    "scope": pl.String,
    "text": pl.String,
    "type": pl.String,
    "status": pl.String,  # active, superseded, expired or rejected
    "superseded_by": pl.String,
    "valid_until": TIME,  # when it was superseded or expired, else null
    "confidence": pl.Float32,
    "trust": pl.String,  # fact or hearsay
    "quote": pl.Boolean,
    "source_username": pl.String,
    "source_display_name": pl.String,
    "subject_person_ids": TEXTS,
    "subject_names": TEXTS,
    "source_message_ids": TEXTS,
    "observed_at": TIME,  # when it was first said
    "event_start": pl.Date,
    "event_end": pl.Date,
    "tier": pl.String,
    "worth": pl.Float32,  # null for text that could not be judged
    "instruction": pl.Boolean,
    "pinned": pl.Boolean,
    "edited": pl.Boolean,
}

# A later sentence that replaced a memory (`applied`), or that scored too low for that and left the two as rivals.
CHANGES: Columns = {
    "scope": pl.String,
    "memory_id": pl.String,
    "later_id": pl.String,  # null if the sentence only ended something, and is no memory itself
    "message_id": pl.String,
    "sentence": pl.Int32,
    "changed_at": TIME,
    "score": pl.Float32,
    "applied": pl.Boolean,
}

# Which sentences each memory came from. `primary` marks the one whose wording it has.
CITATIONS: Columns = {
    "scope": pl.String,
    "memory_id": pl.String,
    "part_id": pl.String,
    "message_id": pl.String,
    "sentence": pl.Int32,
    "fact": pl.Int32,
    "primary": pl.Boolean,
}

# Who typed in each conversation.
SPEAKERS: Columns = {
    "scope": pl.String,
    "conversation_id": pl.String,
    "speaker": pl.String,
    "speaker_name": pl.String,
}

PEOPLE: Columns = {
    "scope": pl.String,
    "person_id": pl.String,
    "name": pl.String,
    "handle": pl.String,  # the `speaker` of their messages; null for someone who is only spoken of
    "aliases": TEXTS,
    "relations": TEXTS,  # such as "Ana's sister"
}

# Names that users set: an alias of one person, or one member of a group. `person` is a handle or a name.
NAMES: Columns = {"scope": pl.String, "kind": pl.String, "name": pl.String, "person": pl.String}
