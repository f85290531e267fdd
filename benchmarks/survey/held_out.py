"""The peers and the sizes of held_out.k."""

from survey.kernel import Kernel

KERNELS: list[Kernel] = []
