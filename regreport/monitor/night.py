"""One night's judgement, and what it leaves for the next."""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regreport.config.schema import Config
from regreport.data.arrow import Array
from regreport.data.scan import Table
from regreport.days import days_of
from regreport.errors import ConfigError
from regreport.model.binomial import chance_of_at_most
from regreport.model.prediction import Model
from regreport.model.study import Study
from regreport.monitor.blanks import blanks
from regreport.monitor.describing import Describer, iso
from regreport.monitor.forecast import Foretold, Verdict, at_new_level, beside_rewritten, foretell, judge, manner
from regreport.monitor.freshness import age_in_days, days_since_1970
from regreport.monitor.shifts import shifts
from regreport.monitor.state import Episode, Extent, Memory, Watch
from regreport.monitor.survey import Gaps, Reach, Survey, digest, gaps, places_of, survey
from regreport.monitor.types import ALARMS, Monitor

_LOSS_CHANCE, _LEAST_LOSS = 0.003, 0.02
_FAULTY_SHIFT, _FAULTS_KEPT = 2.5, 50


def _too_many(lost: int, rows: int, earlier_lost: int, earlier_rows: int, groups: int) -> bool:
    usual = (earlier_lost + 0.5) / (earlier_rows + 1)
    if not lost or lost / rows < min(2 * usual, (1 + usual) / 2) + _LEAST_LOSS:
        return False
    # What has never happened needs no test.
    return not earlier_lost or bool(chance_of_at_most(rows - lost, rows, 1 - usual) < _LOSS_CHANCE / groups)


@dataclass(frozen=True)
class Night:
    table: Table
    """As it was read: a fill changes from night to night, and that rewrites no row."""
    study: Study
    config: Config
    time: str
    watch: Watch | None
    groups: int = 1
    """How many reports share the run, and so the chance of a false alarm."""

    @cached_property
    def _own_order(self) -> str | None:
        """Its last value is one row's, so where rows are withheld it serves only a config that asks for monitoring."""
        return self.table.usage.order if self.config.report.row_level or self.config.monitor else None

    @property
    def _order(self) -> str | None:
        """The one in which the earlier run's places are given."""
        return self.watch.extent.order if self.watch else self._own_order

    @property
    def _dates(self) -> bool:
        return bool(self._order and self.table.columns[self._order].date)

    @property
    def _seen(self) -> float:
        return self.watch.extent.through if self.watch else np.inf

    @property
    def _memory(self) -> Memory:
        return self.watch.memory if self.watch else Memory()

    @cached_property
    def _accepted(self) -> float:
        """The place through which any change is the new normal."""
        day, earlier = self.config.monitor.accept if self.config.monitor else None, self._memory.accepted_through
        if not day or not self.watch:
            return -np.inf
        if self._dates:
            return float(np.nextafter(days_of(day) + 1, 0))
        raised = self._memory.episode.raised if self._memory.episode else self.watch.time
        if self.watch.alarms and raised[:10] <= day.isoformat():
            return self._seen
        return -np.inf if earlier is None else earlier

    @cached_property
    def _episode(self) -> Episode | None:
        """The open one, unless a change that began within it is accepted. It may have been raised a week late."""
        episode = self._memory.episode
        return None if episode and self._accepted > episode.sound_through else episode

    @property
    def _trusted(self) -> float:
        return self._episode.sound_through if self._episode else max(self._seen, self._accepted)

    @cached_property
    def _survey(self) -> Survey:
        reach = Reach.of(self.study, self._order, self._trusted) if self.watch else Reach()
        return survey(self.table.rows, self.study.splitter, self.table.usage.required, self._order, self._seen, reach)

    @cached_property
    def extent(self) -> Extent:
        found, usage = self._survey, self.table.usage
        if self._order != self._own_order:
            found = survey(self.table.rows, self.study.splitter, usage.required, self._own_order, np.inf, Reach())
        return Extent(
            order=self._own_order,
            through=float(found.last.value),
            rows=found.rows,
            filtered=self.table.tally.of(self.table.group)["filter", ""],
            filter=digest(zlib.crc32(str(usage.filter).encode())),
            unplaced=self._gaps.unplaced,
            digests={name: digest(found.totals[name]) for name in usage.required},
        )

    @cached_property
    def _judged_after(self) -> float:
        """Without growth, the rows that raised an alarm are looked at again, in case they have been mended."""
        after = self._seen
        if self.watch and self.watch.alarms and not self._survey.new_rows:
            earlier = self._episode.sound_through if self._episode else self._memory.judged_after
            after = after if earlier is None else earlier
        return max(after, self._accepted)

    @cached_property
    def _gaps(self) -> Gaps:
        until = days_since_1970(self.time) if self._dates else np.inf
        rows, names = self.table.incomplete, self.table.usage.unfilled
        return gaps(rows, names, self._order, seen=self._seen, after=self._judged_after, until=until)

    def _freshness(self) -> Monitor:
        order, settings, through = self._own_order, self.config.monitor, self.extent.through
        dated = iso(through) if order and self.table.columns[order].date else None
        if settings and settings.max_age and not dated:
            raise ConfigError("monitor.max_age", "The data's age needs dates.", "Name a date column in `model.order`.")
        age, most = age_in_days(dated, self.time) if dated else None, settings.max_age_days if settings else None
        return Monitor(
            declared=bool(settings),
            since=self.watch.time if self.watch else None,
            data_through=dated or (through if order else None),
            age_days=age,
            max_age_days=most,
            alarms=["stale_data"] if age is not None and most is not None and age > most else [],
        )

    def _with_rewritten(self, found: Monitor, before: Extent) -> Monitor:
        own = self._survey
        if before.rows is None or before.digests.keys() != self.extent.digests.keys():
            return found  # another model uses other rows
        change = own.rows - own.new_rows - before.rows
        names = [name for name, was in before.digests.items() if digest(own.totals[name] - own.new_totals[name]) != was]
        return replace(found, rewritten=[] if change else names, earlier_rows_change=change)

    def _with_losses(self, found: Monitor, before: Extent) -> Monitor:
        own, after = self._survey, self._judged_after
        lost = self._gaps
        usable = own.new_rows if after == self._seen else int((places_of(own.batch, self._order) > after).sum())
        earlier = own.rows - usable + lost.earlier
        filtered = max(self.extent.filtered - before.filtered, 0) if before.filter == self.extent.filter else 0
        unplaced = 0 if before.unplaced is None else max(lost.unplaced - before.unplaced, 0)
        lacking, checked = lost.recent + unplaced, usable + lost.recent + unplaced + filtered
        alarmed = _too_many(lacking, checked - filtered, lost.earlier + lost.unplaced - unplaced, earlier, self.groups)
        alarmed |= _too_many(filtered, checked, before.filtered, earlier + before.filtered, self.groups)
        blank = self._gone_blank(usable)
        columns = dict(lost.columns.most_common()) | ({str(self._order): unplaced} if unplaced else {})
        return replace(
            found,
            new_rows=own.new_rows + lost.new + unplaced + filtered,
            checked=checked,
            lacking=lacking,
            filtered=filtered,
            lacking_columns={name: rows for name, rows in columns.items() if rows},
            filled_columns=blank,
            alarms=[*found.alarms, "new_rows_missing"] if alarmed or blank else found.alarms,
        )

    def _gone_blank(self, recent: int) -> dict[str, int]:
        """Each filled column is judged by its own past, since in a wide table most rows may have some gap."""
        repairs, earlier = self.study.repairs, self._survey.rows - recent
        found = blanks(self.table.rows, repairs, self._order, self._judged_after)
        return {
            name: rows
            for name, rows in found.recent.most_common()
            if _too_many(rows, recent, found.earlier[name], earlier, self.groups * len(repairs.fills))
        }

    def _is_ordinary(self, places: Array) -> Array:
        ordinary = places <= self._trusted
        for after, through in self._memory.faulty:
            ordinary &= (places <= after) | (places > through)
        return ordinary

    def _verdict(self, rows: Foretold, rewritten: bool) -> Verdict | None:
        cleared, episode = self._memory.cleared_after, self._episode
        if rewritten and (
            found := beside_rewritten(rows.through(self._trusted), rows.after(self._judged_after), self._judged_after)
        ):
            return found
        return judge(
            rows[self._is_ordinary(rows.place)],
            rows.after(self._judged_after),
            after=self._judged_after,
            earliest=self._judged_after if episode else max(self._accepted, -np.inf if cleared is None else cleared),
            open_shift=episode.shift if episode else None,
            shares=self.groups,
        )

    def _with_model(self, found: Monitor, model: Model, watch: Watch) -> Monitor:
        batch = model.design.repairs.after(self.study.repairs).apply(self._survey.batch)
        order, episode = self._order, self._episode
        if not len(batch) or not len((rows := foretell(model, order, batch)).place):
            return found
        places, describer = places_of(batch, order), Describer(model, self._dates)
        rows, level = at_new_level(rows, self._accepted, self._trusted)
        verdict, new = (
            self._verdict(rows, bool(found.rewritten or found.earlier_rows_change)),
            describer.stretch(rows.after(self._seen)),
        )
        past, latest = batch[self._is_ordinary(places)], batch[places > self._judged_after]
        found = replace(
            found,
            model_time=watch.model_time,
            refitted=watch.refitted,
            new=new,
            outside=new.outside if new else 0,
            bias=new.bias if new else np.nan,
            surprise=verdict.surprise if verdict else np.nan,
            judged=bool(verdict),
            new_normal=bool(level),
            shifts=list(shifts(model, self.table.columns, order, past, latest, self.groups)),
        )
        after, shift = self._judged_after, None
        if verdict and verdict.surprise > 1:
            after = episode.sound_through if episode and episode.shift is not None else verdict.after
            doubted = rows.after(after)
            shift, kind = float(doubted.error.mean()), manner(doubted, verdict)
            found = replace(
                found, off=describer.stretch(doubted), off_kind=kind, alarms=[*found.alarms, "new_rows_off"]
            )
        if found.shifts:
            found = replace(found, alarms=[*found.alarms, "new_rows_shifted"])
        return replace(
            found,
            latest=describer.latest(rows, batch, self._seen),
            track=describer.track(rows, self._seen, min(after, self._seen)),
            memory=self._remembered(found, after, shift, is_judged=bool(verdict)),
        )

    def _remembered(self, found: Monitor, after: float, shift: float | None, is_judged: bool) -> Memory:
        memory, episode = found.memory, self._episode
        if shift is not None or found.shifts:
            raised, sound = (episode.raised, episode.sound_through) if episode else (self.time, after)
            if shift and not self.config.report.row_level:  # it may be one row's error
                shift = float(np.sign(shift) * 2 ** np.round(np.log2(abs(shift))))
            return replace(memory, episode=Episode(raised, sound_through=sound, shift=shift))
        if not episode or not is_judged:
            return memory
        gross = episode.shift is None or abs(episode.shift) > _FAULTY_SHIFT
        faulty = [*memory.faulty, [episode.sound_through, self._judged_after]] if gross else memory.faulty
        return replace(memory, episode=None, cleared_after=self._judged_after, faulty=faulty[-_FAULTS_KEPT:])

    @cached_property
    def monitor(self) -> Monitor | None:
        watch = self.watch
        if not watch:
            return self._freshness() if self.config.monitor else None
        accepted = None if self._dates or np.isinf(self._accepted) else self._accepted
        memory = replace(
            watch.memory, judged_after=self._judged_after, episode=self._episode, accepted_through=accepted
        )
        found = self._with_rewritten(replace(self._freshness(), memory=memory), watch.extent)
        found = self._with_losses(found, watch.extent)
        found = (
            self._with_model(found, watch.model, watch)
            if watch.model
            else replace(found, memory=replace(memory, episode=None))
        )
        alarms = [code for code in ALARMS if code in found.alarms]
        if self._order != self._own_order:  # its places would mean nothing to the next run
            found = replace(found, memory=Memory())
        return replace(found, alarms=alarms, cleared=bool(watch.alarms) and not alarms)
