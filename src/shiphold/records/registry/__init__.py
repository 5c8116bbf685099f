"""Where a suite keeps its versions and their aliases: a file, or MLflow."""
