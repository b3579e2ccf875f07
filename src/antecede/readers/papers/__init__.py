"""The formats of scholarly databases and bibliographies, one file each."""
