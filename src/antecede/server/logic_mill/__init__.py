"""Logic Mill's GraphQL API, so that its users' scripts need only another URL and token."""
