"""Both versions answer the steps of real conversations, and no user sees it."""
