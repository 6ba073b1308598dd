//! Spectra, walks and similarity search.
