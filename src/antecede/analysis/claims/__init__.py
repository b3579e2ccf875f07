"""What `chart` and `overlap` share: matching the elements of claims to passages."""
