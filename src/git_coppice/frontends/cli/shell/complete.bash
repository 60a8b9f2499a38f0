_coppice() {
    local word words=() joins=
    # Bash splits REPO:NAME at the colon, and replaces only what follows that.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        if [[ ${#words[@]} -gt 0 && ($word == : || $joins) ]]; then
            words[${#words[@]} - 1]+=$word
        else
            words+=("$word")
        fi
        [[ $word == : ]] && joins=yes || joins=
    done
    local typed=${words[${#words[@]} - 1]} stays=
    [[ $typed == *:* && $COMP_WORDBREAKS == *:* ]] && stays=${typed%:*}:
    COMPREPLY=()
    while IFS= read -r word; do
        COMPREPLY+=("$(printf %q "${word#"$stays"}")")
    done < <(command coppice complete -- "${words[@]}" 2>/dev/null)
}
complete -o default -F _coppice coppice
