@jit
from math import sqrt
import forces
class Pt:
def f(x):
kernel g(x, y) { }
kernel h(x: f64 = 1.0) { }
kernel k(x: f64[:]) { }
print("x", 1)
kernel l(x: f64) -> f64:
