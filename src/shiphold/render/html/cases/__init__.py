"""The cases of a report, as data from which the page builds rows and details on demand."""
