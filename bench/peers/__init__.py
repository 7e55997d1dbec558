"""One file per outside library, which becomes one column.

A peer defines `LABEL`, `ROLE` and functions with the kernels' names. It may also define
`prepare(function, arguments)`, which does what belongs off the clock and returns the call to time,
and `context()`, which is entered around its calls, off the clock too.
"""
