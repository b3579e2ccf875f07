"""A thin HTTP face over the library: the web app, REST and Logic Mill's GraphQL."""
