//! Laplacians, their spectra, and filters of signals on graphs.
