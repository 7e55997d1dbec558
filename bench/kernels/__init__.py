"""One description per kernel: a module that defines `KERNEL`."""
