"""A judge for the new rows where no earlier model can score them, as after a predictor was dropped.

Without one, a change of formula would leave a night unchecked, and would close an open alarm.
"""

from collections import Counter
from dataclasses import replace
from functools import partial

from regreport.analysis.questions import Context
from regreport.config.schema import Config
from regreport.data.arrow import Array
from regreport.data.batch import Batch
from regreport.data.scan import Table
from regreport.data.screening import USED, Tally
from regreport.errors import DataError, ModelError
from regreport.monitor.state import Watch
from regreport.monitor.survey import places_of
from regreport.results.preparing import prepared
from regreport.results.refit import unsplit


def _is_sound(watch: Watch, batch: Batch) -> Array:
    episode = watch.memory.episode
    return places_of(batch, watch.extent.order) <= (episode.sound_through if episode else watch.extent.through)


def with_stand_in(watch: Watch | None, table: Table, config: Config) -> Watch | None:
    """Today's formula, fitted to the earlier rows that no alarm doubts. Only a declared `monitor` pays for that fit."""
    if not watch or watch.model or not config.monitor:
        return watch
    whole, unheld = unsplit(table, config)
    rows = whole.rows.where(partial(_is_sound, watch))
    tally = Tally(Counter({(table.group, USED): sum(rows.map(len))}))
    try:
        model = Context(*prepared(replace(whole, rows=rows, tally=tally), unheld), unheld, []).model
    except (DataError, ModelError):  # those rows alone are too few for it
        return watch
    return replace(watch, model=model, refitted=True)
