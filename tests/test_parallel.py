import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController

from regreport.parallel import Helper, single_threaded_blas


def test_a_helper_starts_whatever_is_in_sys_path(tmp_path, monkeypatch):
    (place := tmp_path / "it's é").mkdir()
    (place / "own.py").write_text("def answer(): return 42")
    monkeypatch.setattr(sys, "path", [tmp_path, None, "", str(place), *sys.path])
    with closing(Helper()) as helper:
        assert helper.submit("own:answer").result() == 42
        assert helper.submit(os.getpid).result() != os.getpid()


def test_overlapping_analyses_hold_blas_to_one_thread_and_then_restore_it():
    blas = ThreadpoolController().select(user_api="blas")
    entered, first_left = threading.Event(), threading.Event()

    def threads():
        return {library.num_threads for library in blas.lib_controllers}

    def second():
        with single_threaded_blas():
            entered.set()
            first_left.wait(30)
            return threads()

    with ThreadPoolExecutor(1) as host:  # threadpoolctl lets only one live thread set the limit
        before = host.submit(blas.limit, limits=3).result()
    try:
        with ThreadPoolExecutor(1) as other:
            with single_threaded_blas():
                during = other.submit(second)
                entered.wait(30)
            first_left.set()
        assert (during.result(), threads()) == ({1}, {3})
    finally:
        before.restore_original_limits()
