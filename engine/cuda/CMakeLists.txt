warpsight_add_folders()
