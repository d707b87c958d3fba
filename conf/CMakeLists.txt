install(FILES kerncached.conf TYPE DOC)
