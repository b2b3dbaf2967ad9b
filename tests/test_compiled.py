"""What the kernel decorator spares the first run."""

from numba import njit

from facilityclust.compiled import kernel


def test_a_kernel_is_compiled_once_for_all_the_constants_that_it_is_given():
    @kernel
    def double(value):
        return 2 * value

    def total():
        return double(1) + double(2)

    assert njit(total)() == 6
    assert len(double.signatures) == 1
