"""What runs inside the recorded program, as the package `_accelscope`.

That may be any Python from 3.8 on, with no accelscope. So these modules import only the standard
library and each other, and the latter relatively.
"""
