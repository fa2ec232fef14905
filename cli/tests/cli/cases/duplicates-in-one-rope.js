// Builds one page by plain appending; the script holds a single string.
let html = '';
for (let i = 0; i < 30000; i++) html += '<tr><td class="empty"></td></tr>';
