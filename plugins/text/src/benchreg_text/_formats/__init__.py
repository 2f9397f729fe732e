"""The files of annotation tools and shared tasks, each turned into records or documents."""
