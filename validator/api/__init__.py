"""The Python interface, which `validator` exports. Each file imports only what its own job needs."""
