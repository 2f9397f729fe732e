from ._copying import copy_example as copy_example, example_names as example_names
from ._writing import new_plugin as new_plugin
