"""Our own history database, and the folder or object store that holds reports, models and samples."""
