"""The notices about one input file."""

from taxoheat.core.messages import Message


class NoticeList(list[str]):
    """The assumptions and alterations made in reading the file `file_name`. Each notice begins with that name."""

    def __init__(self, file_name: str) -> None:
        super().__init__()
        self.file_name = file_name

    def add(self, notice: str) -> None:
        self.append(Message(t"{self.file_name}: {notice}"))
