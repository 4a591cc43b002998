"""The clustering methods. Every label in the product is made by one of them."""
