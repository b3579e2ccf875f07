"""Tables: native ones, exports of search sites, and users' own."""
