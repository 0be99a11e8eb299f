"""The main window: its menus, toolbar, status bar and docks."""
