import { MessagesSquare, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/client";
import type { Conversation } from "../api/types.gen";
import { usePages } from "../state/usePages";
import { Button, IconButton } from "../ui/Button";
import { Empty, Failure } from "../ui/basics";
import { Confirm } from "../ui/Confirm";
import { ago } from "../ui/format";
import { Rename } from "../ui/Rename";
import { SearchField } from "../ui/SearchField";
import { hasDraft, messageKey } from "./draft";
import { openConversation, useSession } from "./session";

export default function ConversationList(): ReactNode {
  const [q, setQuery] = useState("");
  const [renaming, setRenaming] = useState<Conversation>();
  const [deleting, setDeleting] = useState<Conversation>();
  const current = useSession((session) => session.conversation);
  const { items, error, showMore } = usePages(
    ["conversations", q],
    async (before) => (await api.conversations({ q, before })).conversations,
    ({ updated_at }) => String(updated_at),
  );

  return (
    <div className="conversations stack">
      <SearchField label="Search conversations" value={q} onChange={setQuery} />
      <Failure error={error} />
      <ul className="rows">
        {items?.map((conversation) => (
          <li key={conversation.id} aria-current={conversation.id === current}>
            <button type="button" className="grow" onClick={() => openConversation(conversation.id)}>
              <p className="truncate">{conversation.title}</p>
              <p className="small muted">
                {ago(conversation.updated_at)}
                {hasDraft(messageKey(conversation.id)) && " · has an unsent message"}
              </p>
            </button>
            <IconButton icon={Pencil} label="Rename" compact onClick={() => setRenaming(conversation)} />
            <IconButton icon={Trash2} label="Delete" compact onClick={() => setDeleting(conversation)} />
          </li>
        ))}
      </ul>
      {showMore && <Button onClick={showMore}>Show older</Button>}
      {items?.length === 0 && (
        <Empty icon={MessagesSquare} title={q ? "Nothing matches" : "No conversations yet"}>
          {!q && <p>Your first message starts one, and it is kept here.</p>}
        </Empty>
      )}
      {renaming && (
        <Rename
          title="Rename the conversation"
          label="Title"
          initial={renaming.title}
          onRename={(title) => api.changeConversation(renaming.id, { title })}
          onClose={() => setRenaming(undefined)}
        />
      )}
      {deleting && (
        <Confirm
          title="Delete this conversation?"
          action="Delete"
          onConfirm={() => api.deleteConversation(deleting.id)}
          onClose={() => setDeleting(undefined)}
        >
          “{deleting.title}” and its runs are deleted for good.
        </Confirm>
      )}
    </div>
  );
}
