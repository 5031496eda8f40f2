"""All settings as one frozen object, and where they come from."""

import hashlib
import json
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, EnvSettingsSource

from memsift.errors import SettingsError
from memsift.models.encoder import EncoderOptions
from memsift.models.llm import LlmOptions
from memsift.models.scorer import ScorerOptions
from memsift.readers.options import ReadOptions
from memsift.transforms.consolidation.options import ConsolidationOptions
from memsift.transforms.extraction.options import ExtractionOptions
from memsift.transforms.guards.decision import GateOptions
from memsift.transforms.guards.rules import RuleOptions
from memsift.transforms.options import Options, Share
from memsift.transforms.profile.options import ProfileOptions
from memsift.transforms.search.options import IndexOptions, RecallOptions
from memsift.transforms.secrets.masking import SecretOptions
from memsift.transforms.sentences.splitting import SentenceOptions

DEFAULT_FILE = Path("memsift.toml")
ENV_PREFIX = "MEMSIFT_"
# The sections that decide which memories a store holds, given its messages.
BUILD_SECTIONS = ("time", "sentences", "rules", "encoder", "scorer", "gate", "extraction", "consolidation", "index")
# With the LLM extractor, so do these. Its endpoint and limits do not, and no store records them.
LLM_BUILD_KEYS = ("model", "window_chars")


class TimeOptions(Options):
    """How times are read."""

    zone: str = "UTC"
    """The IANA time zone of "tomorrow", and of exports whose times have no zone."""

    @field_validator("zone")
    @classmethod
    def _known(cls, zone: str) -> str:
        try:
            return ZoneInfo(zone).key
        except (KeyError, ValueError, OSError):
            raise ValueError("give an IANA name such as Europe/Lisbon") from None


class ExcludeOptions(Options):
    """What is never stored. A new entry also erases what is stored already."""

    channels: tuple[str, ...] = ()
    """Channels or conversations, by name or id."""
    people: tuple[str, ...] = ()
    """People whose messages are left out, by handle, display name, alias, id or else first name."""


class RunOptions(Options):
    """How a run goes about its work."""

    settle_minutes: float = Field(0, ge=0, le=1e7)
    """Hold back a conversation until it has been quiet for this long. 0 holds nothing back."""
    max_removed_share: Share = 0.2
    """Refuse a run that would remove more than this share of a store of 100 memories or more."""
    history: int = Field(14, ge=0)
    """How many of the runs that changed the store can be undone, and listed by `diff`."""
    lock_wait_seconds: float = Field(10, ge=0)
    """How long to wait for another writer."""
    shard_messages: int = Field(10_000, ge=1)
    """Messages that are judged together. It bounds memory, and is the unit of work on a cluster."""


class Settings(Options):
    """Every setting, in sections. `load_settings` builds one from files and the environment."""

    time: TimeOptions = TimeOptions()
    input: ReadOptions = ReadOptions()
    exclude: ExcludeOptions = ExcludeOptions()
    secrets: SecretOptions = SecretOptions()
    sentences: SentenceOptions = SentenceOptions()
    rules: RuleOptions = RuleOptions()
    encoder: EncoderOptions = EncoderOptions()
    scorer: ScorerOptions = ScorerOptions()
    gate: GateOptions = GateOptions()
    extraction: ExtractionOptions = ExtractionOptions()
    llm: LlmOptions = LlmOptions()
    consolidation: ConsolidationOptions = ConsolidationOptions()
    index: IndexOptions = IndexOptions()
    recall: RecallOptions = RecallOptions()
    profile: ProfileOptions = ProfileOptions()
    run: RunOptions = RunOptions()


def load_settings(
    config: str | Path | None = None, overrides: Sequence[str] = (), *, defaults: Mapping[str, Any] | None = None
) -> Settings:
    """Defaults, then `config` or `./memsift.toml`, then `MEMSIFT_SECTION__KEY` variables, then `section.key=value`."""
    values = dict(defaults or {})
    for name, value in _flatten(_read_file(Path(config) if config else None)):
        values[name] = [value] if isinstance(value, str) and _is_list(name) else value
    for name, text in EnvSettingsSource(BaseSettings).env_vars.items():
        setting = name.removeprefix(ENV_PREFIX.lower())
        # Other MEMSIFT_ variables, such as the store's path, are not settings.
        if setting != name and ("__" in setting or setting.partition("_")[0] in Settings.model_fields):
            values |= _typed(setting.replace("__", "."), text or "")
    return changed(Settings(), values | parse_overrides(overrides))


def parse_overrides(overrides: Sequence[str]) -> dict[str, Any]:
    """Values by dotted name, from `section.key=value` strings."""
    values: dict[str, Any] = {}
    for override in overrides:
        name, equals, text = override.partition("=")
        if not equals:
            raise SettingsError("--set takes section.key=value, such as gate.min_score=0.7.")
        values |= _typed(name.strip(), text.strip())
    return values


def changed(settings: Settings, values: Mapping[str, Any]) -> Settings:
    """A copy of `settings` with other values under the given dotted names."""
    tree = settings.model_dump(mode="json")
    try:
        for name, value in values.items():
            *sections, key = name.split(".")
            node = tree
            for section in sections:
                node = node.setdefault(section, {})
            node[key] = value
    except (TypeError, AttributeError):
        raise SettingsError(_unknown(name)) from None
    try:
        return Settings.model_validate(tree)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(str(part) for part in problem["loc"] if not isinstance(part, int))
        if problem["type"] == "extra_forbidden":
            raise SettingsError(_unknown(next((full for full in values if full.startswith(name)), name))) from None
        raise SettingsError(f"Setting {name}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}.") from None


def flat(settings: Settings, *sections: str) -> dict[str, Any]:
    """Values by dotted name, of the given sections or of all. Mind that a secret pattern may itself be a secret."""
    return dict(_flatten(settings.model_dump(mode="json", include=set(sections) or None)))


def to_record(settings: Settings) -> dict[str, Any]:
    """What a store keeps of the settings that it is built with."""
    record = flat(settings.model_copy(update={"encoder": settings.encoder.resolved()}), *BUILD_SECTIONS)
    keys = LLM_BUILD_KEYS if settings.extraction.backend == "llm" else ()
    return record | {f"llm.{key}": getattr(settings.llm, key) for key in keys}


def differences(built_with: Mapping[str, Any], settings: Settings) -> list[str]:
    """How `settings` differ from those that a store was built with, as `name (was X, now Y)`."""
    now = to_record(settings)
    if "encoder.digest" not in built_with:  # release 0.1.0 recorded none
        del now["encoder.digest"]
    return [
        f"{name} (was {json.dumps(built_with.get(name))}, now {json.dumps(now.get(name))})"
        for name in {**built_with, **now}
        if built_with and built_with.get(name) != now.get(name)
    ]


def as_built(built_with: Mapping[str, Any], settings: Settings) -> Settings:
    """`settings`, but with the sections that a store was built with, if it has been."""
    if not built_with:
        return settings
    built = changed(Settings(), built_with)
    sections = {section: getattr(built, section) for section in BUILD_SECTIONS}
    recorded = {key: getattr(built.llm, key) for key in LLM_BUILD_KEYS if f"llm.{key}" in built_with}
    return settings.model_copy(update={**sections, "llm": settings.llm.model_copy(update=recorded)})


def fingerprint(*values: object) -> str:
    """A short digest of settings and plain values."""
    return hashlib.sha256(json.dumps([*map(_plain, values)], sort_keys=True).encode()).hexdigest()[:24]


def _plain(value: object) -> object:
    if isinstance(value, EncoderOptions):  # results follow a model's content, and not its place
        return value.model_dump(mode="json", exclude={"digest"}) | {"model": value.identity()}
    return value.model_dump(mode="json") if isinstance(value, Options) else value


def _read_file(config: Path | None) -> dict[str, Any]:
    if config is None and not DEFAULT_FILE.exists():
        return {}
    path = config or DEFAULT_FILE
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"Cannot read the settings file {path}: {error.strerror}. Check --config.") from None
    except UnicodeError:
        raise SettingsError(f"The settings file {path} is not UTF-8. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"The settings file {path} is not valid TOML: {error}.") from None


def _flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _is_list(name: str) -> bool:
    return isinstance(flat(Settings()).get(name), list)


def _typed(name: str, text: str) -> dict[str, Any]:
    """A value as typed in a shell. Pydantic converts plain text; lists and tables are TOML, and one item is a list."""
    is_list = _is_list(name)
    if text.startswith(("[", "{", '"')):
        try:
            value = tomllib.loads(f"value = {text}")["value"]
            return dict(_flatten({name: [value] if is_list and isinstance(value, str) else value}))
        except tomllib.TOMLDecodeError:
            if is_list and text.endswith("]") and text[1] in "\"'":  # meant as a list, unlike the pattern [A-Z]{8}
                raise SettingsError(f"Setting {name}: write a list as TOML, such as ['one', 'two'].") from None
    if not is_list:
        return {name: text}
    items = [text] if name == "secrets.patterns" else text.strip("[]").split(",")  # a pattern may hold a comma
    return {name: [item.strip() for item in items if item.strip()]}


def _unknown(name: str) -> str:
    close = get_close_matches(name, flat(Settings()), n=1)
    return f"Unknown setting {name}. " + (f"Did you mean {close[0]}?" if close else "`memsift init` lists them all.")
