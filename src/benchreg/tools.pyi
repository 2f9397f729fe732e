from ._cli.flags import shared_flags as shared_flags
from ._cli.shell import emit as emit, side_output as side_output, tell as tell
from ._contract.curve import CURVE as CURVE
from ._contract.results import HIDDEN_GROUP as HIDDEN_GROUP, Scored as Scored
from ._contract.summary import summarised as summarised
from ._contract.task import part_member as part_member
from ._contract.weighting import whole_weights as whole_weights
from ._errors import failure_lines as failure_lines
from ._execution.extraction import Extraction as Extraction, Job as Job
from ._execution.lifetime import can_fork as can_fork, end_with as end_with, windows_job as windows_job
from ._execution.loop import Item as Item
from ._io.collector import collecting_rarely as collecting_rarely
from ._io.progress import progress_bar as progress_bar
from ._io.wording import format_value as format_value, plural as plural
from ._render.comparison_key import differing as differing
from ._render.formats import plain as plain, render as render
from ._runner.evaluate import run_request as run_request
from ._runner.for_tools import CaseReader as CaseReader, repeat_run as repeat_run
from ._runner.request import Request as Request
from ._scoring.student import student_critical_value as student_critical_value, student_p_value as student_p_value
from ._store.format import is_run_file as is_run_file
from ._store.read import read_state as read_state, stored_problems as stored_problems
