"""What every stage needs from the machine: errors, settings, files, threads, memory and compilation."""
