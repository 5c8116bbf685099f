from tests.in_process import project as project
