import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from softnn.core.products import product


@pytest.mark.parametrize("width", [0, 1, 7, 8, 16, 17, 32, 33, 47, 64, 65, 100, 130])
def test_it_is_the_product_of_scipy(width, rng):
    matrix = sparse.csr_array(rng.normal(size=(30, 20)) * (rng.random((30, 20)) < 0.1))
    dense = np.asfortranarray(rng.normal(size=(20, width)))
    assert_allclose(product(matrix, dense), matrix @ dense, atol=1e-5)


def test_it_refuses_what_would_read_past_an_array():
    matrix = sparse.eye_array(3, 4, format="csr")
    for wrong in (matrix, matrix.T):
        with pytest.raises(ValueError, match="Cannot multiply"):
            product(wrong, np.ones((3, 2)))
