"""What the report's templates are given: a scorecard, arranged for reading."""
