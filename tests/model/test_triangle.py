import numpy as np
import pytest
from scipy.linalg import cython_lapack

from regreport.model import triangle

ROWS = np.random.default_rng(0).normal(size=(9000, 7))


def factor():
    return triangle.absorb(np.zeros((7, 7)), ROWS.copy())


def test_the_installed_lapack_is_called_directly():
    assert triangle._dtpqrt() is not None
    assert factor().T @ factor() == pytest.approx(ROWS.T @ ROWS)


def test_another_signature_is_not_called_and_is_told(monkeypatch, request):
    direct = factor()
    monkeypatch.setitem(cython_lapack.__pyx_capi__, "dtpqrt", cython_lapack.__pyx_capi__["stpqrt"])
    triangle._dtpqrt.cache_clear()
    request.addfinalizer(triangle._dtpqrt.cache_clear)
    with pytest.warns(RuntimeWarning, match="unknown signature"):
        assert factor() == pytest.approx(direct)
