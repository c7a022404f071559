"""The operations as operators of PyTorch and primitives of JAX.

Only the modules that are named for a framework import it. The others serve both.
"""
