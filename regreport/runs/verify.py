"""What differs between a published run and the same run made again."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from regreport.config.schema import Config
from regreport.results import migrations
from regreport.results.stored import FORMAT, Json, read_json
from regreport.runs.differences import Difference, additions, differences
from regreport.runs.folder import altered
from regreport.runs.manifest import digests, fingerprint, libraries, recorded, resolved, without_paths
from regreport.text import listing

_CONCLUSIONS = ("findings", "gates", "groups.*.gates")
"""They follow from the other results, so if those agree, only their rules can have changed."""


@dataclass
class Verification:
    """What differs, by kind."""

    failures: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    """What is only worth knowing."""

    @property
    def failed(self) -> bool:
        return any(self.failures.values())

    def lines(self) -> tuple[list[str], list[str]]:
        failures, notes = (
            [f"{kind}: {listing(items, 6)}" for kind, items in side.items() if items]
            for side in (self.failures, self.notes)
        )
        return failures, notes


@dataclass(frozen=True)
class Original:
    """A published run, with the config that it is checked against."""

    folder: Path
    manifest: Json
    given: Config

    @cached_property
    def _edited(self) -> list[str]:
        return altered(self.folder, self.manifest)

    def _intact(self, name: str) -> list[str]:
        """The unedited files of that name: one, or one for each group."""
        return [path for path in self.manifest["outputs"] if Path(path).name == name and path not in self._edited]

    @cached_property
    def _defaults(self) -> Json:
        """What the settings that were left out meant then."""
        return without_paths(migrations.old_defaults(self.manifest, self.given))

    @cached_property
    def _stated(self) -> Config:
        return self.given.with_defaults(self._defaults)

    @cached_property
    def config(self) -> Config:
        """With which today's version behaves as the run's own did."""
        config = self._stated
        if self.manifest["format"] == FORMAT:
            return config
        results = [read_json(self.folder / name) for name in self._intact("results.json")]
        models = [read_json(self.folder / name) for name in self._intact("model.json")]
        for entry in migrations.since(self.manifest):
            config = entry.as_read(config, results, models)
        # No other file could have the same bytes, so only the JSON is made.
        output = config.output.model_copy(update={"formats": [], "observations": "none"})
        return config.model_copy(update={"output": output})

    def _changed_settings(self) -> list[str]:
        before, whole = _filled(self.manifest["config"], self._defaults), resolved(self._stated)
        now = recorded(self._stated) if self.config.guards_rows else whole
        chosen = resolved(self._stated, exclude_defaults=True)
        found = [str(difference) for difference in (*differences(before, now), *additions(before, chosen))]
        if not found and now != whole:
            unredacted = self.manifest | {"config": _unredacted(self.manifest["config"], now, whole)}
            if fingerprint(unredacted) != self.manifest["fingerprint"]:
                return ["a setting that the manifest withholds, such as a value in the filter or the query"]
        return found

    def compare_inputs(self, inputs: Json) -> Verification:
        manifest = self.manifest
        files = {**manifest["data"], **inputs["data"]}
        same_theme = manifest["templates"] == inputs["templates"]
        before = {"regreport": manifest["version"], "format": manifest["format"]} | manifest["libraries"]
        now = {"regreport": inputs["version"], "format": FORMAT} | libraries()
        return Verification(
            failures={
                "data": [name for name in files if manifest["data"].get(name) != inputs["data"].get(name)],
                "config": self._changed_settings(),
                "templates": [] if same_theme else ["the logo, stylesheets, templates or catalogue"],
                "edited or missing files": self._edited,
            },
            notes={"versions": [str(difference) for difference in differences(before, now)]},
        )

    def _changed_results(self, name: str, remade: Path) -> Iterator[Difference]:
        before, now = migrations.read_results(self.folder / name), read_json(remade / name)
        withheld = [path for entry in migrations.since(before) for path in entry.withheld]
        withholds_more = bool(withheld) and not self.given.report.row_level
        for difference in differences(before, now):
            hidden = withholds_more and (difference.now in (None, [], {}) or difference.is_under(withheld))
            rounding = difference.is_rounding or ("fit" in before and difference.is_lost_in(before["fit"]))
            if not (hidden or rounding or difference.is_under(("format", "run"))):
                yield difference

    def compare_outputs(self, remade: Path, found: Verification) -> None:
        outputs = digests(remade)
        judged = [*_CONCLUSIONS, *(path for entry in migrations.since(self.manifest) for path in entry.judgements)]
        numbers, judgements, wording = list[str](), list[str](), list[str]()
        # A group that is no longer fitted shows in the list of groups.
        for name in (name for name in self._intact("results.json") if name in outputs):
            for own in self._changed_results(name, remade):
                difference = replace(own, path=(*Path(name).parent.parts, *own.path))
                if own.is_wording:
                    wording.append(".".join(difference.path))
                elif own.is_under(judged):
                    judgements.append(str(difference))
                else:
                    numbers.append(str(difference))
        if numbers:
            self.fail("numbers", numbers, found)
        if found.failed:
            return
        found.notes |= {"judgements, under today's rules": judgements, "wording": wording}
        if self.manifest["format"] == FORMAT:
            # Another version or processor may change a last digit or a pixel, and the numbers still agree.
            written = self.manifest["outputs"].items()
            found.notes["bytes, though not the numbers"] = [name for name, was in written if outputs.get(name) != was]

    def fail(self, kind: str, items: list[str], found: Verification) -> None:
        """Where no input explains it, an earlier version may have been at fault."""
        misread = [entry.misread for entry in migrations.since(self.manifest) if entry.misread]
        unexplained = not found.failed
        found.failures[kind] = items
        if misread and unexplained:
            found.failures["reading of the same data"] = [
                f"the version that published it could misread {'; '.join(misread)}. "
                "Its numbers may be wrong: run again, and compare the two reports"
            ]


def _filled(settings: Json, defaults: Json) -> Json:
    """With each default in the place of a setting that the manifest lacks, or left open."""
    filled = deepcopy(settings)
    for key, value in defaults.items():
        *parents, last = key.split(".")
        section: Any = filled
        for parent in parents:
            section = section and section.get(parent)
        if section and section.get(last) is None:
            section[last] = value
    return filled


def _unredacted(published: Any, redacted: Any, whole: Any) -> Any:
    """The published settings, with today's value wherever one is redacted."""
    if redacted == whole:
        return published
    if isinstance(published, dict) and published.keys() <= redacted.keys():
        return {key: _unredacted(value, redacted[key], whole[key]) for key, value in published.items()}
    return whole
