"""Where a suite stands, and what to do next. No agent, judge or hook is called."""
