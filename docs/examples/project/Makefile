# Nothing here knows of looplift. Build it with: make CC=looplift-cc
CFLAGS = -O2 -MMD
CPPFLAGS = -DCOUNT=1000
OBJECTS = main.o vectors.o report.o

app: $(OBJECTS)
	$(CC) $(LDFLAGS) $^ -o $@

-include $(OBJECTS:.o=.d)
