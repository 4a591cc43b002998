"""The class on the Learn page: what each lesson says and shows, and where a visitor is in it."""
