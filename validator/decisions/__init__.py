"""Who is approved, and what that earns: the loan book, the deployed rule and its alternatives."""
