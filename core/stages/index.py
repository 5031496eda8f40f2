def update_index(*a):
    pass
